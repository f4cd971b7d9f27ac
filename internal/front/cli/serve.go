package cli

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"construct/internal/agent/relay"
	"construct/internal/config"
	"construct/internal/front/web"
	"construct/internal/sys/proc"
)

func (a *app) serveCommands() []*cobra.Command {
	var address string
	serve := a.command("serve", "Serve the HTTP API and the web page, and print the page's link", 0, 0,
		func(ctx context.Context, _ []string) error {
			return a.serve(ctx, address)
		})
	serve.Flags().StringVar(&address, "listen", "127.0.0.1:8362", "the `address` to listen on")
	return []*cobra.Command{serve, a.command("__remote", "", 0, 0, func(ctx context.Context, _ []string) error {
		c, err := a.connect(ctx)
		if err != nil {
			return err
		}
		return relay.Relay(ctx, c)
	})}
}

func (a *app) serve(ctx context.Context, address string) error {
	cfg, err := config.Load(a.dirs)
	if err != nil {
		return err
	}
	l, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen HOST:PORT", err)
	}
	token := os.Getenv("CONSTRUCT_TOKEN")
	_ = os.Unsetenv("CONSTRUCT_TOKEN") // a daemon that starts now must not have it
	if _, err := a.connect(ctx); err != nil {
		return err
	}
	if token == "" {
		if token, err = web.Token(a.dirs); err != nil {
			return err
		}
	}
	at := *l.Addr().(*net.TCPAddr)
	if !at.IP.IsLoopback() {
		notef("warning: listening on %v, beyond loopback, without TLS; whoever sees the token can run commands as you, so "+
			"prefer a tunnel", &at)
	}
	if at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	// The token travels in the fragment, which a browser never sends.
	fragment := "/#token=" + url.QueryEscape(token)
	if err := a.printText("http://" + at.String() + fragment); err != nil {
		return err
	}
	for _, host := range cfg.Serve.AllowHosts {
		notef("through your tunnel: https://%s%s", host, fragment)
	}
	ctx, stop := signal.NotifyContext(ctx, proc.Interrupt, proc.Terminate)
	defer stop()
	return web.Serve(ctx, l, a.dirs, token)
}
