package grok

import (
	"context"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/stdio"
)

// fork copies the conversation into the session's folder, and returns the copy's id.
// With --fork-session, Grok would go on working in the parent's folder.
func fork(ctx context.Context, spec harness.Spec) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, stdio.OpenTime)
	defer cancel()
	peer, err := stdio.DialForCalls(stdio.For(spec, "agent", "--no-leader", "stdio"))
	if err != nil {
		return "", err
	}
	defer peer.Stop()
	if err := peer.Call(ctx, "initialize", map[string]int{"protocolVersion": 1}, nil); err != nil {
		return "", err
	}
	var forked struct{ NewSessionID string }
	err = peer.Call(ctx, "_x.ai/session/fork", map[string]string{
		"sourceSessionId": spec.Resume, "sourceCwd": sessionFolder(spec), "newCwd": files.RealCwd(spec),
	}, &forked)
	if err == nil && forked.NewSessionID == "" {
		err = peer.Explain("made no fork")
	}
	return forked.NewSessionID, err
}
