// Package secret masks passwords and tokens in text that is about to be stored or logged.
//
// It knows secrets by their setting (a URL's password, the value of a key named like a password) or by their shape
// (a private key, a well-known token). A bare password in running text cannot be told from any other word.
package secret

import (
	"regexp"
	"strings"
)

const mask = "***"

// rule is a pattern, and the lower-case words without one of which it cannot match. Looking for the words first is
// a hundred times faster, and nearly all output has none.
type rule struct {
	clues       []string
	pattern     *regexp.Regexp
	replacement string
}

const secretKey = `(?:password|passwd|passphrase|secret|token|api[_-]?key|access[_-]?key|credential)`

var keyClues = []string{"passw", "passphrase", "secret", "token", "apikey", "api_key", "api-key", "accesskey", "access_key",
	"access-key", "credential"}

var rules = []rule{
	{[]string{"private key-----"},
		regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(-----END [A-Z ]*PRIVATE KEY-----|$)`), "${1}" + mask + "${2}"},
	{[]string{"@"}, regexp.MustCompile(`(://[^\s/:@]*:)[^\s/]+@`), "${1}" + mask + "@"},
	{[]string{"bearer ", "authorization:"},
		regexp.MustCompile(`(?i)(authorization: *\w+ +|bearer +)[\w.~+/=-]{8,}`), "${1}" + mask},
	{keyClues,
		regexp.MustCompile(`(?i)((?:^|[^\w/.-]|-[dD])[\w.-]*` + secretKey + `s?(?:[_-]?(?:key|id))?["']?[ \t]*[=:][ \t]*)(?:"[^"\n]*"|'[^'\n]*'|[^\s&,;"']+)`), "${1}" + mask},
	{keyClues, regexp.MustCompile(`(?i)((?:^|\s)--?[\w-]*` + secretKey + `[ \t]+)[^\s-]\S*`), "${1}" + mask},
	{[]string{"signature=", "sig=", "authz="}, regexp.MustCompile(`(?i)([?&](?:[\w-]*signature|sig|authz)=)[^\s&"']+`), "${1}" + mask},
	{[]string{"eyj", "akia", "ghp_", "gho_", "ghs_", "glpat-", "xox"},
		regexp.MustCompile(`\b(?:eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|AKIA[0-9A-Z]{16}|gh[pos]_\w{30,}|glpat-[\w-]{20,}|xox[abps]-[\w-]{10,})`), mask},
}

// Mask returns the text with *** in place of each secret.
func Mask(text string) string {
	lower := strings.ToLower(text)
	for _, r := range rules {
		for _, clue := range r.clues {
			if strings.Contains(lower, clue) {
				text = r.pattern.ReplaceAllString(text, r.replacement)
				break
			}
		}
	}
	return text
}
