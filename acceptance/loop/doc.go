// Package loop follows scripted agents from their first claim to the base, on real git, by the product's own advice.
package loop
