// Package e2e tells users' stories to the real binary. Its subpackages are the drivers.
package e2e

import (
	"testing"

	"construct/internal/dev/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
