package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

//go:embed inspect.js
var inspectScript string

const (
	maxFrames     = 10
	maxFrameLinks = 20
)

// Inspect reads the page and its frames, or the first element in them that matches a CSS selector.
func (b *Browser) Inspect(ctx context.Context, selector string) (Page, error) {
	quoted, _ := json.Marshal(selector) // a string always encodes
	script := func(links int) string { return fmt.Sprintf("(\n%s)(%s, %d)", inspectScript, quoted, links) }
	p, err := b.where(ctx)
	if err != nil {
		return p, err
	}
	main, err := act(ctx, b, chromedp.Evaluate[*Page](script(maxLinks)))
	if err != nil {
		return p, err
	}
	if main != nil {
		p.Text, p.Links, p.MoreLinks = main.Text, main.Links, main.MoreLinks
	}
	if main == nil || selector == "" {
		p.Frames, err = act(ctx, b, func(ctx context.Context, _ *chromedp.Target) ([]Page, error) {
			return readFrames(ctx, script(maxFrameLinks), false)
		})
	}
	if selector != "" && main == nil && err == nil {
		if len(p.Frames) == 0 {
			return p, fmt.Errorf("nothing on the page matches %s", selector)
		}
		p.Frames = p.Frames[:1]
	}
	p.Frames, p.ConsoleErrors = p.Frames[:min(len(p.Frames), maxFrames)], b.console.take(true)
	return p, err
}

// readFrames runs a script in the frames of a tab, or of a frame from another site, which has a process of its own.
// A frame that shows nothing, or that goes while it is being read, is left out.
func readFrames(ctx context.Context, script string, withTop bool) (frames []Page, err error) {
	tree, err := chromedp.Call(ctx, page.GetFrameTree, cdp.Empty{})
	if err != nil {
		return nil, err
	}
	ids := frameIDs(tree.FrameTree)
	for i, id := range ids {
		if i == 0 && !withTop || len(frames) >= maxFrames {
			continue
		}
		if frame := readFrame(ctx, id, script); frame != nil && (frame.Text != "" || len(frame.Links) > 0) {
			frames = append(frames, *frame)
		}
	}
	all, err := chromedp.Targets(ctx)
	for _, info := range all {
		if info.Type == "iframe" && slices.Contains(ids, info.ParentFrameID) && len(frames) < maxFrames {
			frames = append(frames, readOtherSite(ctx, info.TargetID, script)...)
		}
	}
	return frames, err
}

func frameIDs(tree *page.FrameTree) []cdp.FrameID {
	ids := []cdp.FrameID{tree.Frame.ID}
	for _, child := range tree.ChildFrames {
		ids = append(ids, frameIDs(child)...)
	}
	return ids
}

func readFrame(ctx context.Context, id cdp.FrameID, script string) *Page {
	world, err := chromedp.Call(ctx, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: id, WorldName: "construct"})
	if err != nil {
		return nil
	}
	frame, _ := chromedp.Run(ctx, chromedp.Evaluate[*Page](script, func(p *runtime.EvaluateParams) {
		p.ContextID = world.ExecutionContextID
	}))
	return frame
}

func readOtherSite(ctx context.Context, id target.ID, script string) []Page {
	var logged console // the tab's does not hear this frame, which repeats its errors to whoever attaches
	frame, detach := chromedp.NewContext(ctx,
		chromedp.WithTargetID(id), chromedp.WithDetachOnCancel(), chromedp.WithListener(logged.note))
	defer detach()
	defer time.AfterFunc(tidyTime, detach).Stop() // a frame that hangs must not hold up the page
	frames, _ := readFrames(frame, script, true)
	if len(frames) > 0 {
		frames[0].ConsoleErrors = logged.take(true)
	}
	return frames
}
