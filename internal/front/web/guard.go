package web

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/store"
	"construct/internal/sys/paths"
)

// Token returns the stored token, which it makes the first time.
func Token(d paths.Dirs) (string, error) {
	var stored struct {
		Token string `json:"token"`
	}
	file := store.Open(filepath.Join(d.State, "token.json"), 1)
	if _, err := file.Load(&stored); stored.Token != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return stored.Token, err
	}
	stored.Token = rand.Text()
	return stored.Token, file.Save(stored)
}

func (s *Server) authorize(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(given), []byte(s.token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, api.Errorf(unauthorized, "send the header `Authorization: Bearer TOKEN`, with the token in the link that "+
				"`construct serve` prints"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// guard turns away requests that a page from elsewhere could make a browser send.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "+
			"frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		deadlines := http.NewResponseController(w)
		_ = deadlines.SetWriteDeadline(time.Now().Add(writeTime))
		if r.ContentLength != 0 {
			_ = deadlines.SetReadDeadline(time.Now().Add(bodyTime))
		}

		// Only a name can be pointed at this machine by someone else's DNS. The address that was dialled cannot.
		name := (&url.URL{Host: r.Host}).Hostname()
		origin, err := url.Parse(r.Header.Get("Origin"))
		switch {
		case name != "localhost" && !dialled(r, name) && !s.allowed(name):
			fail(w, api.Errorf(api.Forbidden, "the host name %q is not allowed; add it to allow_hosts under [serve] in "+
				"config.toml", name))
		case r.Header.Get("Origin") != "" && (err != nil || origin.Host != r.Host && !s.allowed(origin.Hostname())):
			fail(w, api.Errorf(api.Forbidden, "requests from the origin %q are not allowed", r.Header.Get("Origin")))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// dialled reports whether name is a loopback address, or the one that the request arrived at.
func dialled(r *http.Request, name string) bool {
	named, err := netip.ParseAddr(name)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(interface{ AddrPort() netip.AddrPort })
	return err == nil && (named.IsLoopback() || local != nil && named == local.AddrPort().Addr().Unmap())
}

func (s *Server) allowed(name string) bool {
	c, _ := config.Load(s.dirs) // a config with a mistake allows nothing
	return name != "" && slices.ContainsFunc(c.Serve.AllowHosts,
		func(host string) bool { return strings.EqualFold(host, name) })
}
