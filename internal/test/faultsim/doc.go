// Package faultsim holds the fault simulation: several real engines on one real store and a virtual
// clock. A seed decides the inputs, the order of all calls to the store and every fault, so a failure
// replays. The outcome must equal that of one engine that takes the same inputs one at a time.
package faultsim
