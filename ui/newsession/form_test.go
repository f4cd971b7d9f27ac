package newsession

import (
	"testing"

	"construct/internal/sys/git"
)

func TestTheTitleAndTheBranchComeFromThePrompt(t *testing.T) {
	for prompt, want := range map[string][2]string{
		"\n Fix the cart's total. It is off by one.": {"Fix the cart's total", "construct/fix-the-cart-s-total"},
		"Rename\tcart.go\nand more":                  {"Rename cart.go", "construct/rename-cart-go"},
		"Explain why the integration tests sometimes fail on the build machine": {
			"Explain why the integration tests sometimes fail", "construct/explain-why-the-integration-tests",
		},
	} {
		if title := titleFor(prompt); [2]string{title, git.BranchFor(title)} != want {
			t.Errorf("%q gives %q and %q", prompt, title, git.BranchFor(title))
		}
	}
}
