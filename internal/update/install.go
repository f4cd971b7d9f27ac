package update

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	maxArchive  = 256 << 20
	archiveTime = 30 * time.Minute
	trialTime   = time.Minute
)

// Managed says how to update a binary that a package manager owns. It is empty for any other.
func Managed(ctx context.Context, binary string) (how string) {
	switch {
	case strings.HasPrefix(binary, "/nix/store/"):
		return "Nix installed it; update it with Nix"
	case strings.Contains(binary, "/Cellar/") || strings.Contains(binary, "/Caskroom/"):
		return "Homebrew installed it; run `brew upgrade construct`"
	case strings.HasPrefix(binary, "/snap/"):
		return "it is a snap; run `sudo snap refresh construct`"
	}
	for _, manager := range []struct{ program, query, how string }{
		{"dpkg-query", "--search", "it belongs to a Debian package; upgrade that with apt, or install the newer .deb"},
		{"rpm", "-qf", "it belongs to an RPM package; upgrade that with dnf or zypper"},
		{"pacman", "-Qo", "it belongs to a package; upgrade that with pacman"},
	} {
		if exec.CommandContext(ctx, manager.program, manager.query, binary).Run() == nil {
			return manager.how
		}
	}
	if slices.Contains([]string{"/usr/bin", "/bin", "/usr/sbin"}, filepath.Dir(binary)) {
		return "it lies in a folder of the system's package manager; update it with that"
	}
	return ""
}

// Install replaces a binary with the release's, in one step, once that is whole and has been seen to run.
func (r Release) Install(ctx context.Context, binary string) error {
	old, err := os.Stat(binary)
	if err != nil {
		return err
	}
	next, err := os.CreateTemp(filepath.Dir(binary), ".construct-update-")
	if err != nil {
		return fmt.Errorf("cannot write beside %s (%w); run this as the user who installed it", binary, errors.Unwrap(err))
	}
	defer os.Remove(next.Name())
	if err := errors.Join(r.fetchBinary(ctx, next), next.Chmod(old.Mode().Perm()), next.Sync(), next.Close()); err != nil {
		return err
	}
	trial, cancel := context.WithTimeout(ctx, trialTime)
	defer cancel()
	said, err := exec.CommandContext(trial, next.Name(), "version").Output()
	if err != nil {
		return fmt.Errorf("the binary of %s does not run here: %w", r.Version, err)
	}
	if !slices.Contains(strings.Fields(string(said)), r.Version) {
		return fmt.Errorf("the binary of %s says that it is %.100q", r.Version, bytes.TrimSpace(said))
	}
	return os.Rename(next.Name(), binary)
}

// fetchBinary unpacks nothing until the whole archive has matched its signed checksum.
func (r Release) fetchBinary(ctx context.Context, to io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, archiveTime)
	defer cancel()
	var archive bytes.Buffer
	if err := download(ctx, r.url, &archive, maxArchive); err != nil {
		return err
	}
	if fmt.Sprintf("%x", sha256.Sum256(archive.Bytes())) != r.sha256 {
		return fmt.Errorf("the download of %s does not match its signed checksum", path.Base(r.url))
	}
	unzipped, err := gzip.NewReader(&archive)
	if err != nil {
		return fmt.Errorf("reading %s: %w", path.Base(r.url), err)
	}
	for files := tar.NewReader(unzipped); ; {
		file, err := files.Next()
		if err != nil {
			return fmt.Errorf("finding the binary in %s: %w", path.Base(r.url), err)
		}
		if file.Typeflag == tar.TypeReg && path.Clean(file.Name) == "construct" {
			_, err := io.Copy(to, files)
			return err
		}
	}
}
