// Package chaos holds the test under real faults: questd processes with Redis, MongoDB and MySQL behind
// toxiproxy, while links are cut and delayed and processes are killed and frozen.
package chaos
