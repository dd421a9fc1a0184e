package notice

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"
)

// email sends from the user's own address unless from names another, and else from the first recipient's.
func email(to, from, server string) (sendFunc, error) {
	u, err := url.Parse(strings.TrimSpace(server))
	if err != nil || u.Hostname() == "" || u.Scheme != "smtp" && u.Scheme != "smtps" {
		return nil, errors.New("it needs ASOF_NOTIFY_SMTP, a URL such as smtp://user:password@mail.example.com:587")
	}
	message := mail.NewMsg()
	if err := message.ToFromString(to); err != nil || len(message.GetTo()) == 0 {
		return nil, errors.New("it must list e-mail addresses, parted by commas")
	}
	if from == "" && strings.Contains(u.User.Username(), "@") {
		from = u.User.Username()
	}
	if err := message.From(cmp.Or(from, message.GetTo()[0].Address)); err != nil {
		return nil, errors.New("ASOF_NOTIFY_FROM is not an e-mail address")
	}
	options, err := smtpOptions(u)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, n Notice) error {
		message.Subject(n.Title)
		message.SetBodyString(mail.TypeTextPlain, n.text()+"\n")
		client, err := mail.NewClient(u.Hostname(), options...)
		if err != nil {
			return err
		}
		// The library heeds the context only while it dials.
		sent := make(chan error, 1)
		go func() { sent <- client.DialAndSendWithContext(ctx, message) }()
		select {
		case err := <-sent:
			return withoutPassword(err, u)
		case <-ctx.Done():
			return withoutAddress(ctx.Err())
		}
	}, nil
}

// smtpOptions demand TLS of any server but one on this machine, unless the URL's tls says otherwise.
func smtpOptions(u *url.URL) ([]mail.Option, error) {
	isLocal := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	usesTLS, err := strconv.ParseBool(cmp.Or(u.Query().Get("tls"), strconv.FormatBool(!isLocal)))
	if err != nil {
		return nil, errors.New("tls in ASOF_NOTIFY_SMTP is neither true nor false")
	}
	security, login, port := mail.WithTLSPolicy(mail.TLSMandatory), mail.SMTPAuthAutoDiscover, "587"
	if u.Scheme == "smtps" {
		security, port = mail.WithSSL(), "465"
	} else if !usesTLS {
		security, port = mail.WithTLSPolicy(mail.NoTLS), "25"
		if isLocal {
			login = mail.SMTPAuthPlain
		}
	}
	number, _ := strconv.Atoi(cmp.Or(u.Port(), port)) // Parse has seen that it is digits
	options := []mail.Option{security, mail.WithPort(number)}
	if password, logsIn := u.User.Password(); logsIn {
		options = append(options, mail.WithSMTPAuth(login), mail.WithUsername(u.User.Username()), mail.WithPassword(password))
	}
	return options, nil
}

// withoutPassword is for a server that quotes what it was sent.
func withoutPassword(err error, server *url.URL) error {
	if password, _ := server.User.Password(); err != nil && password != "" {
		return errors.New(strings.ReplaceAll(err.Error(), password, "*****"))
	}
	return err
}
