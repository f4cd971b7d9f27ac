// Package update finds the newest release, checks that its publisher signed it, and installs it.
//
// A release is a folder on a web server. checksums.txt names its archives, with their version in their names, and
// checksums.txt.minisig signs that list. So the signature covers the version as well as the bytes.
package update

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"runtime"
	"strings"
	"time"

	"aead.dev/minisign"
	"golang.org/x/mod/semver"
)

// Key is the publisher's minisign public key, and Address the URL of the newest release. The linker sets both.
var Key, Address string

const (
	listName = "checksums.txt"
	maxList  = 1 << 20
	listTime = time.Minute
)

// Release is a signed archive for this system.
type Release struct {
	Version string
	url     string
	sha256  string
}

// Newest fetches the list of the release at an address, and verifies it against a key.
func Newest(ctx context.Context, address, key string) (r Release, err error) {
	var publisher minisign.PublicKey
	if err := publisher.UnmarshalText([]byte(key)); err != nil {
		return r, fmt.Errorf("the key in this build is not valid: %w", err)
	}
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http" {
		return r, fmt.Errorf("%q is not an http or https URL; correct url under [update] in config.toml", address)
	}
	list, err := fetch(ctx, base.JoinPath(listName).String())
	if err != nil {
		return r, err
	}
	signature, err := fetch(ctx, base.JoinPath(listName+".minisig").String())
	if err != nil {
		return r, err
	}
	if !minisign.Verify(publisher, list, signature) {
		return r, fmt.Errorf("the signature of the release at %s does not match the key in this build", base.Redacted())
	}
	archive := regexp.MustCompile(`(?m)^([0-9a-f]{64}) [ *](construct_([\w.+-]+)_` + runtime.GOOS + "_" + runtime.GOARCH +
		`\.tar\.gz)\r?$`)
	for _, m := range archive.FindAllStringSubmatch(string(list), -1) {
		if semver.Compare(canonical(m[3]), canonical(r.Version)) > 0 {
			r = Release{Version: m[3], url: base.JoinPath(m[2]).String(), sha256: m[1]}
		}
	}
	if r.Version == "" {
		return r, fmt.Errorf("the release at %s has no archive for %s/%s", base.Redacted(), runtime.GOOS, runtime.GOARCH)
	}
	return r, nil
}

// Compare returns 1, 0 or -1 as the release is newer than a version, the same, or older.
func (r Release) Compare(version string) (int, error) {
	if !semver.IsValid(canonical(version)) {
		return 0, fmt.Errorf("this build has no release number, so it cannot tell whether %s is newer", r.Version)
	}
	return semver.Compare(canonical(r.Version), canonical(version)), nil
}

func canonical(version string) string { return "v" + strings.TrimPrefix(version, "v") }

func fetch(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, listTime)
	defer cancel()
	var body bytes.Buffer
	err := download(ctx, address, &body, maxList)
	return body.Bytes(), err
}

func download(ctx context.Context, address string, to io.Writer, limit int64) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	n, err := io.Copy(to, io.LimitReader(response.Body, limit+1))
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the download of %s was cut short", request.URL.Redacted())
	case err != nil:
		return fmt.Errorf("downloading %s: %w", request.URL.Redacted(), err)
	case n > limit:
		return fmt.Errorf("%s is over the limit of %d MiB", request.URL.Redacted(), limit>>20)
	}
	return nil
}
