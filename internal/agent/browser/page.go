package browser

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"golang.org/x/image/draw"
)

const (
	maxLinks       = 100
	maxPicture     = 7000 // pixels high; models refuse a side of 8,000
	thumbnailWidth = 160
	loadPoll       = 20 * time.Millisecond
)

// Page is what is known of the open page.
type Page struct {
	URL           string   `json:"url"`
	Title         string   `json:"title"`
	Status        int64    `json:"status,omitempty"`
	Text          string   `json:"text,omitempty"`
	Links         []Link   `json:"links,omitempty"`
	MoreLinks     int      `json:"more_links,omitempty"` // how many were left out
	Frames        []Page   `json:"frames,omitempty"`
	ConsoleErrors []string `json:"console_errors,omitempty"`
}

// Link is a link on a page.
type Link struct {
	Text string `json:"text"`
	URL  string `json:"url"`
}

// Open loads a page. An address without a scheme is taken for http. If the browser has to be started,
// its profile is made in the folder home.
func (b *Browser) Open(ctx context.Context, home, address string) (Page, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || (u.Scheme != "file" && (u.Host == "" || u.Scheme != "http" && u.Scheme != "https")) {
		return Page{}, fmt.Errorf("%q is not an http, https or file URL", address)
	}
	b.mu.Lock()
	if !b.running() {
		err = b.start(ctx, home)
	}
	b.mu.Unlock()
	if err != nil {
		return Page{}, err
	}
	b.console.clear()
	if _, err := act(ctx, b, chromedp.Steps(chromedp.Navigate(address), chromedp.Func(awaitLoad))); err != nil {
		return Page{}, fmt.Errorf("opening %s: %w", address, err)
	}
	opened, err := b.where(ctx)
	opened.ConsoleErrors = b.NewErrors()
	return opened, err
}

// awaitLoad asks the page itself. chromedp's Navigate ends at any load, also a late one of the page before,
// and its Poll fails if a script redirects.
func awaitLoad(ctx context.Context, _ *chromedp.Target) error {
	for {
		if loaded, err := chromedp.Run(ctx, chromedp.Evaluate[bool](`document.readyState === "complete"`)); loaded || err != nil {
			return err
		}
		if err := chromedp.Do(ctx, chromedp.Sleep(loadPoll)); err != nil {
			return err
		}
	}
}

const whereScript = `({
	url: location.href.slice(0, 2000),
	title: document.title.slice(0, 500),
	status: performance.getEntriesByType("navigation")[0]?.responseStatus,
})`

func (b *Browser) where(ctx context.Context) (Page, error) {
	return act(ctx, b, chromedp.Evaluate[Page](whereScript))
}

//go:embed value.js
var valueScript string

// Eval runs a script as a browser's console would, so that it may use await and declare a name again. It returns the
// value as JSON, or in JavaScript's words if JSON cannot hold it.
func (b *Browser) Eval(ctx context.Context, script string) (string, error) {
	const group = "construct"
	return act(ctx, b, func(ctx context.Context, _ *chromedp.Target) (text string, _ error) {
		value, err := chromedp.Run(ctx, chromedp.Evaluate[*runtime.RemoteObject](script, func(p *runtime.EvaluateParams) {
			p.ReplMode, p.AwaitPromise, p.UserGesture, p.ObjectGroup = new(true), new(true), new(true), group
		}))
		if err != nil {
			return "", err
		}
		defer func() {
			_, _ = chromedp.Call(ctx, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: group})
		}()
		if value.ObjectID != "" { // in this mode a promise that the script ends with is not yet awaited
			settled, err := chromedp.Call(ctx, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
				ObjectID: value.ObjectID, FunctionDeclaration: valueScript, AwaitPromise: new(true), ReturnByValue: new(true),
			})
			switch {
			case err != nil:
				return "", err
			case settled.ExceptionDetails != nil:
				return "", &chromedp.ExceptionError{ExceptionDetails: settled.ExceptionDetails}
			}
			err = json.Unmarshal(settled.Result.Value, &text)
			return text, err
		}
		return cmp.Or(string(value.Value), string(value.UnserializableValue), string(value.Type)), nil
	})
}

// Screenshot returns a PNG of the window, or of the page from its top.
func (b *Browser) Screenshot(ctx context.Context, full bool) ([]byte, error) {
	return act(ctx, b, func(ctx context.Context, _ *chromedp.Target) ([]byte, error) {
		var params page.CaptureScreenshotParams
		if full {
			length, err := chromedp.Run(ctx, chromedp.Evaluate[float64]("document.documentElement.scrollHeight"))
			if err != nil {
				return nil, err
			}
			params.Clip = &page.Viewport{Width: width, Height: min(max(length, height), maxPicture), Scale: 1}
			params.CaptureBeyondViewport = new(true)
		}
		shot, err := chromedp.Call(ctx, page.CaptureScreenshot, params)
		return shot.Data, err
	})
}

// Preview says where the tab is, with a small PNG of its window.
func (b *Browser) Preview(ctx context.Context) (Page, []byte, error) {
	shot, err := b.Screenshot(ctx, false)
	if err != nil {
		return Page{}, nil, err
	}
	large, err := png.Decode(bytes.NewReader(shot))
	if err != nil {
		return Page{}, nil, err
	}
	small := image.NewRGBA(image.Rect(0, 0, thumbnailWidth, thumbnailWidth*height/width))
	draw.BiLinear.Scale(small, small.Bounds(), large, large.Bounds(), draw.Src, nil)
	var thumbnail bytes.Buffer
	if err := png.Encode(&thumbnail, small); err != nil {
		return Page{}, nil, err
	}
	where, err := b.where(ctx)
	return where, thumbnail.Bytes(), err
}
