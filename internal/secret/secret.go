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

// rule is a pattern within one line, and the words without one of which it cannot match. Looking for the words first
// is a hundred times faster, and nearly all lines have none.
type rule struct {
	clues       []string
	pattern     *regexp.Regexp
	replacement string
}

const secretKey = `(?:password|passwd|passphrase|secret|token|api[_-]?key|access[_-]?key|credential)`

var keyClues = []string{"passw", "passphrase", "secret", "token", "apikey", "api_key", "api-key", "accesskey", "access_key",
	"access-key", "credential"}

var rules = []rule{
	{[]string{"://"}, regexp.MustCompile(`(://[^\s/:@]*:)[^\s/]+@`), "${1}" + mask + "@"},
	{[]string{"bearer ", "authorization:"},
		regexp.MustCompile(`(?i)(authorization: *\w+ +|bearer +)[\w.~+/=-]{8,}`), "${1}" + mask},
	{keyClues,
		regexp.MustCompile(`(?i)((?:^|[^\w/.-]|-[dD])[\w.-]*` + secretKey + `s?(?:[_-]?(?:key|id))?["']?[ \t]*[=:][ \t]*)(?:"[^"\n]*"|'[^'\n]*'|[^\s&,;"']+)`), "${1}" + mask},
	{keyClues, regexp.MustCompile(`(?i)((?:^|\s)--?[\w-]*` + secretKey + `[ \t]+)[^\s-]\S*`), "${1}" + mask},
	{[]string{"signature=", "sig=", "authz="}, regexp.MustCompile(`(?i)([?&](?:[\w-]*signature|sig|authz)=)[^\s&"']+`), "${1}" + mask},
	{[]string{"eyj", "akia", "ghp_", "gho_", "ghs_", "glpat-", "xox"},
		regexp.MustCompile(`\b(?:eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|AKIA[0-9A-Z]{16}|gh[pos]_\w{30,}|glpat-[\w-]{20,}|xox[abps]-[\w-]{10,})`), mask},
}

var privateKey = regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(-----END [A-Z ]*PRIVATE KEY-----|$)`)

// Mask returns the text with *** in place of each secret.
func Mask(text string) string {
	if strings.Contains(text, "PRIVATE KEY-----") {
		text = privateKey.ReplaceAllString(text, "${1}"+mask+"${2}")
	}
	var masked strings.Builder
	copied, offset := 0, 0
	for line := range strings.Lines(text) {
		if changed := maskLine(line); changed != line {
			masked.WriteString(text[copied:offset])
			masked.WriteString(changed)
			copied = offset + len(line)
		}
		offset += len(line)
	}
	if copied == 0 {
		return text
	}
	return masked.String() + text[copied:]
}

func maskLine(line string) string {
	var clued uint // a bit for each rule
	for i := 0; i+1 < len(line); i++ {
		for _, c := range cluesByStart[start(line[i:])] {
			if len(c.word) <= len(line)-i && strings.EqualFold(line[i:i+len(c.word)], c.word) {
				clued |= 1 << c.rule
			}
		}
	}
	for i, r := range rules {
		if clued&(1<<i) != 0 {
			line = r.pattern.ReplaceAllString(line, r.replacement)
		}
	}
	return line
}

type clue struct {
	word string
	rule int
}

// start hashes a text's first two bytes, whatever their case.
func start(text string) int { return int(text[0]&31)<<5 | int(text[1]&31) }

var cluesByStart = func() (index [1 << 10][]clue) {
	for i, r := range rules {
		for _, word := range r.clues {
			index[start(word)] = append(index[start(word)], clue{word, i})
		}
	}
	return index
}()
