//go:build race

package rig

// racing has construct itself built with the race detector, and makes its reports fail the test.
const racing = true
