package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"aead.dev/minisign"

	"construct/internal/dev/e2e/rig"
	"construct/internal/sys/keeper"
)

// published is a release on a web server: its files by name.
type published map[string][]byte

func archiveName(version string) string {
	return fmt.Sprintf("construct_%s_%s_%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
}

func publish(t *testing.T, key minisign.PrivateKey, version string, binary []byte) published {
	t.Helper()
	var archive bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&archive, gzip.NoCompression)
	files := tar.NewWriter(zipped)
	_ = files.WriteHeader(&tar.Header{Name: "construct", Mode: 0o755, Size: int64(len(binary))})
	if _, err := files.Write(binary); err != nil || files.Close() != nil || zipped.Close() != nil {
		t.Fatal("cannot make an archive", err)
	}
	list := fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(archive.Bytes()), archiveName(version))
	return published{archiveName(version): archive.Bytes(), "checksums.txt": list, "checksums.txt.minisig": minisign.Sign(key, list)}
}

func TestUpdateInstallsOnlyASignedNewerRelease(t *testing.T) {
	if testing.Short() {
		t.Skip("it links a binary of its own")
	}
	t.Parallel()
	r := rig.New(t)
	r.Refused(1, "go install", "update")

	var offer atomic.Pointer[published]
	var requests atomic.Int32
	var cut atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		requests.Add(1)
		data, ok := (*offer.Load())[strings.TrimPrefix(request.URL.Path, "/latest/")]
		if !ok {
			http.NotFound(w, request)
			return
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(data)))
		if cut.Load() && path.Ext(request.URL.Path) == ".gz" {
			data = data[:len(data)/2]
		}
		_, _ = w.Write(data)
	}))
	t.Cleanup(server.Close)
	public, key, _ := minisign.GenerateKey(rand.Reader)
	_, otherKey, _ := minisign.GenerateKey(rand.Reader)
	binary := filepath.Join(r.Home, "bin", "construct")
	build := exec.Command("go", "build", "-o", binary, "-ldflags", "-s -w -X construct/internal/api.release=1.909.0 "+
		"-X construct/internal/update.Key="+public.String()+" -X construct/internal/update.Address="+server.URL+"/latest", "construct")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	old, _ := os.ReadFile(binary)
	newer := bytes.ReplaceAll(old, []byte("1.909.0"), []byte("1.910.0")) // which saves linking a second time
	run := func(program string, status int, says string, args ...string) {
		t.Helper()
		if res := r.Start(r.Program(program, args...))(); res.Code != status || !strings.Contains(res.Stdout+res.Stderr, says) {
			t.Fatalf("%q: %+v; want status %d and %q", args, res, status, says)
		}
	}
	run(binary, 0, "", "daemon", "start")
	id := r.Shell()
	before, pid := r.Status(), r.Session(id).PID
	run(binary, 0, "", "doctor")
	if n := requests.Load(); n != 0 {
		t.Errorf("it made %d requests unasked", n)
	}

	script := func(text string) []byte { return []byte("#!/bin/sh\n" + text + "\n") }
	good, swapped := publish(t, key, "1.910.0", newer), publish(t, key, "2.0.0", script("echo 2.0.0"))
	swapped[archiveName("2.0.0")] = publish(t, key, "2.0.0", script("echo 2.0.0; true"))[archiveName("2.0.0")]
	for says, release := range map[string]published{
		"does not match the key":   publish(t, otherKey, "2.0.0", script("echo 2.0.0")),
		"404":                      {"checksums.txt": good["checksums.txt"]},
		"its signed checksum":      swapped,
		"is older":                 publish(t, key, "1.99.0", script("echo 1.99.0")),
		"does not run here":        publish(t, key, "2.0.0", script("exit 1")),
		`says that it is "1.99.0"`: publish(t, key, "2.0.0", script("echo 1.99.0")),
		"cut short":                good,
	} {
		offer.Store(&release)
		cut.Store(says == "cut short")
		run(binary, 1, says, "update")
	}
	offer.Store(&good)
	cut.Store(false)
	run(binary, 0, "1.910.0 is available", "update", "--check")
	brewed := filepath.Join(r.Home, "Cellar/construct")
	if err := errors.Join(os.Mkdir(filepath.Dir(brewed), 0o700), os.Link(binary, brewed)); err != nil {
		t.Fatal(err)
	}
	run(brewed, 1, "brew upgrade", "update")
	r.Configure("[update]\nurl = '" + server.URL + "/mirror'")
	run(binary, 1, "/mirror/checksums.txt", "update")
	mustSay(t, runInside(r, shellAgent(r), "construct update"), "only a person", "status 1")
	left, _ := os.ReadDir(filepath.Dir(binary))
	if now, _ := os.ReadFile(binary); !bytes.Equal(now, old) || len(left) != 1 || r.Status().PID != before.PID {
		t.Fatalf("something has changed; the binary's folder has %v", left)
	}

	// In a pane, construct is the daemon's own copy.
	mustSay(t, runInside(r, id, keeper.Self(r.Dirs)+" update"), "updated from 1.909.0 to 1.910.0", "status 0")
	if after := r.Status(); !strings.HasPrefix(after.Version, "1.910.0") || r.Session(id).PID != pid {
		t.Errorf("the daemon is %+v, and the session %+v", after, r.Session(id))
	}
	run(binary, 0, "1.910.0 is up to date", "update")
}
