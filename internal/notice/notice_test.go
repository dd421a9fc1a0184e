package notice_test

import (
	"context"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"strings"
	"testing"
	"time"

	"asof/internal/notice"
)

func send(ctx context.Context, environment map[string]string) error {
	sender, err := notice.FromEnvironment(func(name string) string { return environment[name] })
	if err != nil {
		return err
	}
	return sender.Send(ctx, notice.Notice{Title: "asof track failed\r\nBcc: other@example.com", Problems: []notice.Problem{
		{Table: "<!channel>", Kind: "refused", Message: "the run was refused", Detail: "the key ada@example.com"},
	}})
}

func TestWebhooks(t *testing.T) {
	bodies, expire := make(chan string, 9), make(chan context.CancelCauseFunc, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch bodies <- string(body); r.URL.Path {
		case "/secret/moved":
			http.Redirect(w, r, "/secret", http.StatusTemporaryRedirect)
		case "/secret/silent":
			(<-expire)(context.DeadlineExceeded)
			<-r.Context().Done()
		case "/secret/flaky":
			if len(bodies) == 1 {
				w.WriteHeader(http.StatusBadGateway)
			}
		}
	}))
	defer server.Close()
	for _, c := range []struct {
		variable, path, detail string
		posts                  int
		has, lacks, failure    string
	}{
		{"ASOF_NOTIFY_WEBHOOK", "", "", 1, `"kind":"refused"`, "ada@", ""},
		{"ASOF_NOTIFY_WEBHOOK", "", "true", 1, `"detail":"the key ada@example.com"`, "secret", ""},
		{"ASOF_NOTIFY_SLACK", "", "", 1, `\u0026lt;!channel\u0026gt;: the run was refused`, "ada@", ""},
		{"ASOF_NOTIFY_SLACK", "/flaky", "", 2, "refused", "ada@", ""},
		{"ASOF_NOTIFY_SLACK", "/moved", "", 1, "refused", "ada@", "ASOF_NOTIFY_SLACK: the server answered 307 Temporary Redirect"},
		{"ASOF_NOTIFY_SLACK", "/silent", "", 1, "refused", "ada@", "ASOF_NOTIFY_SLACK: the server did not answer in time"},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		if c.path == "/silent" { // the time runs out once the post has arrived
			expire <- cancel
		}
		err := send(ctx, map[string]string{c.variable: server.URL + "/secret" + c.path, "ASOF_NOTIFY_DETAIL": c.detail})
		if cancel(nil); (err != nil) != (c.failure != "") || err != nil && err.Error() != c.failure || len(bodies) != c.posts {
			t.Errorf("%+v: %d posts, and %v", c, len(bodies), err)
		}
		for len(bodies) > 0 {
			if body := <-bodies; !strings.Contains(body, c.has) || strings.Contains(body, c.lacks) {
				t.Errorf("%+v: posted %s", c, body)
			}
		}
	}
}

// smtpServer takes one connection, and then delivers all that it heard. A mute one never greets.
func smtpServer(t *testing.T, isMute bool) (address string, heard <-chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	result := make(chan string, 1)
	go func() {
		var lines []string
		defer func() { result <- strings.Join(lines, "\n") }()
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer context.AfterFunc(t.Context(), func() { _ = conn.Close() })()
		text := textproto.NewConn(conn)
		for answer := "220 ready"; err == nil && !strings.HasPrefix(answer, "221"); {
			if !isMute {
				_ = text.PrintfLine("%s", answer)
			}
			if strings.HasPrefix(answer, "354") {
				body, _ := text.ReadDotLines()
				lines, answer = append(lines, body...), "250 sent"
				continue
			}
			var line string
			line, err = text.ReadLine()
			verb, _, _ := strings.Cut(line, " ")
			answers := map[string]string{"EHLO": "250-hello\r\n250 AUTH PLAIN", "AUTH": "235 in", "DATA": "354 go on", "QUIT": "221 bye"}
			if lines, answer = append(lines, line), answers[verb]; answer == "" {
				answer = "250 fine"
			}
		}
		_ = text.PrintfLine("221 bye")
	}()
	return listener.Addr().String(), result
}

func TestEmail(t *testing.T) {
	settings := func(server string) map[string]string {
		return map[string]string{"ASOF_NOTIFY_EMAIL": "one@example.com, two@example.com", "ASOF_NOTIFY_SMTP": "smtp://asof%40example.com:hunter2@" + server}
	}
	address, heard := smtpServer(t, false)
	if err := send(t.Context(), settings(address)); err != nil {
		t.Fatal(err)
	}
	session := <-heard
	login := base64.StdEncoding.EncodeToString([]byte("\x00asof@example.com\x00hunter2"))
	for _, want := range []string{login, "MAIL FROM:<asof@example.com>", "RCPT TO:<two@example.com>", "Subject: asof track failed", "<!channel>: the run was refused"} {
		if !strings.Contains(session, want) || strings.Contains(session, "ada@") || strings.Contains(session, "\nBcc") {
			t.Fatalf("want %q, no key and no other header in\n%s", want, session)
		}
	}

	address, _ = smtpServer(t, false)
	if err := send(t.Context(), settings(address+"?tls=true")); err == nil || !strings.Contains(err.Error(), "STARTTLS") {
		t.Errorf("a server without TLS gave %v", err)
	}

	address, _ = smtpServer(t, true)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if err := send(ctx, settings(address)); err == nil {
		t.Error("a mute server took the mail")
	}
}

func TestWrongSettingsAreNotQuoted(t *testing.T) {
	for _, environment := range []map[string]string{
		{"ASOF_NOTIFY_WEBHOOK": "hooks/secret"},
		{"ASOF_NOTIFY_SLACK": "https://%secret"},
		{"ASOF_NOTIFY_EMAIL": "one@example.com", "ASOF_NOTIFY_SMTP": "smtp://user:secret"},
		{"ASOF_NOTIFY_EMAIL": "secret", "ASOF_NOTIFY_SMTP": "smtp://127.0.0.1"},
		{"ASOF_NOTIFY_DETAIL": "secret"},
	} {
		sender, err := notice.FromEnvironment(func(name string) string { return environment[name] })
		if err == nil || strings.Contains(err.Error(), "secret") || sender.HasChannels() {
			t.Errorf("%v gave %v", environment, err)
		}
	}
}
