// Package remote is the harness of a session of another construct.
package remote

import (
	"errors"
	"net/url"

	"construct/harness"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:          "remote",
	Kind:        harness.KindRelay,
	Description: "A session of another construct; give its URL and session as the arguments",
	Verified:    true,
	Agent:       true,
	// No other session inherits the token.
	Environ: func(env, inherited harness.Env) harness.Env {
		return env.With("CONSTRUCT_TOKEN", inherited.Get("CONSTRUCT_TOKEN"))
	},
	Run: headless,
}

var headless = &harness.Run{
	Transport:  harness.HTTPStream,
	Subcommand: "__remote",
	Support: harness.Support{
		Capabilities: []harness.Capability{
			harness.CanResume, harness.CanApprove, harness.CanTranscript, harness.CanUsage,
		},
		Gate: harness.GatedByCLI,
		Check: func(spec harness.Spec) error {
			if len(spec.Args) != 2 {
				return errors.New("remote needs an address and a session, " +
					"as in `construct new remote https://devbox.example SESSION`")
			}
			switch u, err := url.Parse(spec.Args[0]); {
			case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
				return errors.New("the address of a remote construct starts with http:// or https://")
			case u.Fragment != "":
				return errors.New("leave the token out of the address, which is stored; put it in CONSTRUCT_TOKEN")
			case spec.Prompt != "":
				return errors.New("remote joins a session that is running already, and takes no first prompt; " +
					"use `construct send`")
			case harness.Env(spec.Env).Get("CONSTRUCT_TOKEN") == "":
				return errors.New("set CONSTRUCT_TOKEN to the token of the remote construct")
			}
			return nil
		},
	},
}
