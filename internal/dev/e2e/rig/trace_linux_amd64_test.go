package rig

import (
	"os/exec"
	"runtime"
	"testing"
)

func TestTracerLeavesOtherCommandsToWhoStartedThem(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd := exec.Command("true")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	new(tracer).run()
	if err := cmd.Wait(); err != nil {
		t.Errorf("the command's exit status is lost: %v", err)
	}
}
