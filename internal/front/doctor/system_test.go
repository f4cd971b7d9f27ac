package doctor

import (
	"fmt"
	"testing"
)

func TestTheLimitsOfTheSystemAreReportedWhereTheyMatter(t *testing.T) {
	for _, c := range []struct {
		system system
		live   int
		want   string
	}{
		{system{maxPTYs: 4096}, 900, ""},
		{system{maxPTYs: 511}, 10, "terminals ok; "},
		{system{maxPTYs: 511}, 450, "terminals warning; "},
		{system{quarantined: "/bin/construct", noKeychain: true}, 0, "quarantine warning; keychain warning; "},
	} {
		var got string
		for _, f := range c.system.findings(c.live) {
			got += fmt.Sprintf("%s %s; ", f.Check, f.Status)
		}
		if got != c.want {
			t.Errorf("%+v with %d sessions: got %q, want %q", c.system, c.live, got, c.want)
		}
	}
}
