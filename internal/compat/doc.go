// Package compat has no code of its own. Its tests hold every later version to what each release stored and said.
package compat
