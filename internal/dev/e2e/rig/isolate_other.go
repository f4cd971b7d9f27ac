//go:build !linux

package rig

import "os/exec"

func isolate(*exec.Cmd) bool { return false }

func raiseLoopback() error { return nil }
