// Package lander carries out the merge queue's steps for one base: it builds on the base in memory, has the results
// verified, and moves the base. What to do is decided by package queue, here and on the server. Its parts, by file:
//
//	land, options    where a turn or a watcher starts
//	loop, lease      leading a base, waiting for news, and getting over faults
//	survey, poll     reading git and the queue, and noticing that they have changed
//	offer            which branches the train gets, and what keeps the others back
//	steps            carrying out what the train says
//	build, publish   making the commits, and moving the base to one
//	runs, output     verifying, and sending a run's output to the server
//	findings         telling the server of conflicts
//	outcome          telling the caller what has landed or was refused
//	forge            what differs when pull requests are merged instead
//	plan, rehearse   claim plan, which moves nothing
package lander
