package project

import (
	"time"

	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/sys/git"
)

// Refresh has the worktrees' targets looked at soon, since someone may have merged their work by hand.
func (s *Service) Refresh() { s.refresh.Raise() }

// followTargets reports each session whose target has moved. It runs git only for those.
func (s *Service) followTargets() {
	const leastRest, restFactor = time.Second, 20
	seen := map[string]string{} // where each session's target was
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.refresh:
		}
		began, now := time.Now(), map[string]string{}
		for _, owner := range s.Sessions.List(false) {
			w := owner.Worktree
			if w == nil || owner.Landing.Status == api.Landed || owner.Landing.Status.Pending() {
				continue
			}
			tip := git.Locate(w.Repo).Tip(w.Target)
			now[owner.ID] = tip
			if tip != "" && tip != w.Base && tip != seen[owner.ID] {
				s.TargetMoved(s.ctx, owner)
			}
		}
		seen = now
		cond.Sleep(s.ctx, max(leastRest, restFactor*time.Since(began)))
	}
}
