// Package link holds the passes of the device link that all vendors share, one to
// a file. They join the modules, add what those use of the device libraries,
// optimise the whole once, and generate code. Package device has their order.
//
// Like package llvm, it is for one goroutine.
package link
