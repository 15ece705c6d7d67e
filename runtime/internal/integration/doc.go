// Package integration tests whole programs, built by the real offcc, on every
// kind of device. It has only tests.
//
// To add a program, put its source and its .out in testdata/programs. make
// test-full runs all of the matrix, of which the default is a sample.
package integration
