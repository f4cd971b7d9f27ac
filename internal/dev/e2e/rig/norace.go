//go:build !race

package rig

const racing = false
