package update

import (
	"net/http"
	"net/http/httptest"
	"path"
	"runtime"
	"testing"
)

// The files in testdata are as goreleaser and minisign 0.11 wrote them from .goreleaser.yaml, with a throw-away key.
func TestNewestReadsWhatTheReleaseToolsWrite(t *testing.T) {
	const key = "RWTubBo8uUtYZjgFbmnnF+SC4lN5a1YJfJRiNZKPZbwVjITQiAz7GWw5"
	server := httptest.NewServer(http.FileServer(http.Dir("testdata")))
	defer server.Close()
	r, err := Newest(t.Context(), server.URL, key)
	want := "construct_1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"
	if err != nil || r.Version != "1.2.3" || path.Base(r.url) != want {
		t.Errorf("got %+v, %v", r, err)
	}
}
