package notice

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"
)

// webhook sends the notice with a field text too, which is all that most chat services need.
func webhook(address string) (sendFunc, error) {
	return poster(address, func(n Notice) any {
		return struct {
			Notice
			Text string `json:"text"`
		}{n, asChatText(n.Title + "\n" + n.text())}
	})
}

func slack(address string) (sendFunc, error) {
	return poster(address, func(n Notice) any {
		return map[string]any{"text": asChatText(n.Title + "\n" + n.text()), "mrkdwn": false, "unfurl_links": false}
	})
}

// asChatText keeps a name such as <!channel> from being obeyed.
func asChatText(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}

func poster(address string, body func(Notice) any) (sendFunc, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("it must be an https:// or http:// URL")
	}
	return func(ctx context.Context, n Notice) error {
		encoded, err := json.Marshal(body(n))
		if err != nil {
			return err
		}
		mayPass, err := post(ctx, address, encoded)
		if !mayPass {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
			_, err = post(ctx, address, encoded)
		}
		return err
	}, nil
}

// post follows no redirect, which would lead to an address that nobody chose.
func post(ctx context.Context, address string, body []byte) (mayPass bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return false, withoutAddress(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "asof")
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return true, withoutAddress(err)
	}
	if status := response.StatusCode; status/100 != 2 {
		mayPass, err = status >= 500 || status == http.StatusTooManyRequests, fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	}
	return mayPass, errors.Join(err, response.Body.Close())
}

// withoutAddress words a failure anew, since even a host's name can be the secret.
func withoutAddress(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	failure, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.As(err, new(*net.DNSError)):
		return errors.New("the host's name is not known")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return errors.New("the server's certificate is not trusted")
	case isNetwork && failure.Timeout():
		return errors.New("the server did not answer in time")
	}
	return errors.New("the connection failed")
}
