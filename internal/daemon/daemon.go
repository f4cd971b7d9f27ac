// Package daemon serves the operations of package api on a socket, for a fleet. Each file binds one family of them.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/daemon/hosts"
	"construct/internal/daemon/session"
	"construct/internal/sys/keeper"
)

type daemon struct {
	fleet   *session.Fleet
	hosts   *hosts.Hosts
	ops     map[string]handler
	started time.Time
	leave   chan session.Leaving
	rooms   rooms

	mu    sync.Mutex
	peers map[*peer]struct{}
}

// Run is the daemon. The keeper starts it, and it returns when it is told to stop or restart.
// It fills in o.Keeper itself.
func Run(o session.Options) (err error) {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil))) // the keeper puts that in the log
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	if o.Keeper, err = keeper.Connect(o.Dirs); err != nil {
		return err
	}
	d := &daemon{ops: map[string]handler{}, started: time.Now(), leave: make(chan session.Leaving, 1), peers: map[*peer]struct{}{}}
	if d.fleet, err = session.Open(o); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	d.hosts = hosts.New(ctx, d.fleet)
	d.reload()
	if err := config.Watch(ctx, o.Dirs, func(*config.Config, error) { d.reload() }); err != nil {
		d.fleet.Problem(err.Error())
	}
	d.serveDaemon()
	d.serveSessions()
	d.serveTurns()
	d.serveApprovals()
	d.serveChildren()
	d.serveClients()
	d.serveWork(ctx)
	d.serveRooms(ctx)
	slog.Info("started", "version", api.Version(), "sessions", d.fleet.Status().Sessions)
	go d.accept(o.Keeper.Listener())

	why := session.Signalled
	select {
	case <-signals:
	case why = <-d.leave:
	}
	slog.Info("leaving", "why", why)
	// Callers from now on wait at the keeper's socket for the next daemon.
	_ = o.Keeper.Listener().Close()
	d.hangUp(why)
	cancel()
	d.fleet.Close(why)
	return nil
}

func (d *daemon) reload() {
	c, err := d.fleet.Reload()
	if err != nil {
		slog.Warn("the config is not reloaded", "err", err)
	}
	d.hosts.Configure(c.Hosts)
}

func (d *daemon) accept(l net.Listener) {
	for {
		conn, err := l.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			d.fleet.Problem("cannot accept a caller: " + err.Error())
			time.Sleep(100 * time.Millisecond) // out of descriptors, most likely
		default:
			d.fleet.Go("serving a caller", func() { d.serve(conn.(*net.UnixConn)) })
		}
	}
}

// hangUp lets calls that are nearly done finish, and then ends every connection.
func (d *daemon) hangUp(why session.Leaving) {
	d.mu.Lock()
	peers := d.peers
	d.peers = nil
	d.mu.Unlock()
	d.fleet.Depart()
	var all sync.WaitGroup
	for p := range peers {
		all.Go(func() { p.hangUp(why == session.Stopping) })
	}
	all.Wait()
}

func (d *daemon) serveDaemon() {
	handle(d, api.DaemonStatus, func(context.Context, *peer, api.None) (api.Status, error) {
		s := d.fleet.Status()
		s.PID, s.Version, s.Protocol, s.StartedAt, s.Path = os.Getpid(), api.Version(), api.Protocol, d.started, os.Getenv("PATH")
		return s, nil
	})
	leaving := func(why session.Leaving, tellKeeper func() error) func(context.Context, *peer, api.None) (api.None, error) {
		return func(context.Context, *peer, api.None) (api.None, error) {
			if err := tellKeeper(); err != nil {
				return api.None{}, err
			}
			select {
			case d.leave <- why:
			default: // it is leaving already
			}
			return api.None{}, nil
		}
	}
	handle(d, api.StopDaemon, leaving(session.Stopping, d.fleet.Keeper.Stop))
	handle(d, api.RestartDaemon, leaving(session.Restarting, d.fleet.Keeper.Restart))
}
