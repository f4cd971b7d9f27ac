package daemon

import (
	"context"

	"construct/internal/api"
)

func (d *daemon) bindTabs() {
	bindPeer(d, api.SetLayout, func(_ context.Context, p *peer, in api.Layout) (api.None, error) {
		return api.None{}, d.tabs.Replace(p, in)
	})
}
