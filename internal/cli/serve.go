package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"asof/internal/web"
)

const (
	usualAddress  = "127.0.0.1:8420"
	shortestToken = 12
)

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve [TABLE...]",
		Short: "Show the histories in a browser",
		Long: `Serve a read-only page with every history, or with those that are named: its health, the table at any date,
each key's timeline, what changed between two dates, and what today's values misstate.
The database is open only while a view is worked out, so scheduled runs go on meanwhile.`,
		Example: "  asof serve\n  asof serve accounts --facts invoices.csv\n  ASOF_TOKEN=$(cat token.txt) asof serve --listen 0.0.0.0:8420",
	}
	var access web.Access
	c, flags := &catalog{}, command.Flags()
	address := flags.String("listen", usualAddress, "`HOST:PORT` to serve on; any but a loopback address needs a token")
	flags.StringVar(&access.Token, "token", "", "`SECRET` that a visitor must enter (ASOF_TOKEN, which other users of the machine cannot see)")
	flags.StringArrayVar(&access.Hosts, "allow-host", nil, "further host `NAME` by which the page is reached (repeatable)")
	flags.StringArrayVar(&c.files, "facts", nil, "`FILE` of facts to offer in the impact view, beside the database's tables (repeatable)")
	c.asker = a.newAsker(command)
	flags.Lookup("format").Hidden = true
	readingFlags(flags, &c.types, &c.reading)
	command.RunE = func(command *cobra.Command, args []string) error {
		c.named, access.Token = args, cmp.Or(access.Token, os.Getenv("ASOF_TOKEN"))
		isFile, err := c.check(command.Context())
		if err != nil {
			return err
		}
		listener, err := listen(*address, flags.Changed("listen"), &access)
		if err != nil {
			return wrongCall{err}
		}
		if isFile {
			folder, err := os.MkdirTemp("", "asof-serve-")
			if err == nil { // else each timeline is a scan
				defer func() { _ = os.RemoveAll(folder) }()
				c.prepareLocator(command.Context(), folder)
			}
		}
		a.print("%s", pageURL(listener.Addr().(*net.TCPAddr)))
		a.say("Open that address in a browser. Ctrl-C stops the page.")
		return serveUntilDone(command.Context(), listener, access.Guard(web.New(c, isFile)))
	}
	return command
}

// listen takes any free port if the usual one is busy and none was asked for. It adds this machine's names to access.
func listen(address string, isAskedFor bool, access *web.Access) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("--listen is %q; write it as HOST:PORT, such as %s", address, usualAddress)
	}
	place, err := net.ResolveTCPAddr("tcp", address)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot listen on %s: %w", address, err)
	case access.Token == "" && !place.IP.IsLoopback():
		return nil, fmt.Errorf("other machines can reach %s, so the page needs a token; put a secret of your own in ASOF_TOKEN, or listen on 127.0.0.1", address)
	case access.Token != "" && len(access.Token) < shortestToken:
		return nil, fmt.Errorf("the token could be guessed; choose one of %d characters or more", shortestToken)
	}
	if host != "" {
		access.Hosts = append(access.Hosts, host)
	}
	if own, err := os.Hostname(); err == nil && !place.IP.IsLoopback() {
		access.Hosts = append(access.Hosts, own)
	}
	listener, err := net.ListenTCP("tcp", place)
	if err != nil && !isAskedFor {
		listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: place.IP})
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

func pageURL(address *net.TCPAddr) string {
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		own, _ := os.Hostname()
		host = cmp.Or(own, "localhost")
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(address.Port)) + "/"
}

// serveUntilDone takes an interrupt as the usual way to end. It lets the visits that it cuts off clean up.
func serveUntilDone(ctx context.Context, listener net.Listener, site http.Handler) error {
	server := &http.Server{Handler: site, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = server.Shutdown(patience) // fails for a browser's idle connection, which ends with the process
	return nil
}
