package generate

import (
	"regexp"
	"slices"
	"strings"
)

var (
	capital = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	// secretName matches the words of a name, such as db_password or secret_key_base, and captures what follows.
	secretName = regexp.MustCompile(`(?:password|passwd|passphrase|secret|apikey|(?:^|_)(?:pass|pwd|token|credentials?|dsn|authorization|` +
		`(?:api|access|private|signing|encryption|license|master|shared|preshared)_key|connection_string))((?:_[a-z0-9]+){0,2})$`)
	// aboutSecret matches the end of a name for something that only concerns a secret.
	aboutSecret = regexp.MustCompile(`_(?:ids?|arns?|names?|path|file|dir|ur[il]|endpoint|type|length|ttl|time|days|seconds|version|enabled|` +
		`required|policy|ref|source|prefix|format|mode|algorithm|provider|region|stages?|encryption|status|expiry|user|username)$`)
	// requestToken matches a name that only keeps a request from being carried out twice.
	requestToken = regexp.MustCompile(`(?:creation|idempotency)_token$`)
	// notSecret matches a value that points to a secret, or is a mere setting.
	notSecret = regexp.MustCompile(`(?i)^(?:arn:.*|\$.?[{(].*|\$[a-z_]+|\{\{.*|true|false|yes|no|none|null|enabled|disabled|required|optional|\*|\d{1,5})$`)
	// secretLook matches a private key, a password in a URL, a signed web token, and the keys that well-known services issue.
	secretLook = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY|://[^/\s:@]*:[^/\s@$][^/\s@]*@|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}|` +
		`\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_|AIza)[\w-]{16,}|hooks\.slack\.com/services/\w`)
	// assignment matches NAME=VALUE or NAME: VALUE in a script, a query or a document.
	assignment = regexp.MustCompile(`([\w.-]+)(?:["']?\s*=|["']\s*:|: )[ \t]*["']?([^\s"'&;,{\[]+)`)
)

// likelySecret guesses whether text, given to an argument or a key of this name, is or holds a secret.
func likelySecret(name, text string) bool {
	if secretLook.MatchString(text) || namedSecret(name, text) {
		return true
	}
	if document, _, ok := parseJSON(text); ok {
		found := false
		literal(document, false).eachText(spot{}, func(at spot, e *expr) { found = found || likelySecret(at.name, e.text) })
		return found
	}
	return slices.ContainsFunc(assignment.FindAllStringSubmatch(text, -1), func(match []string) bool { return namedSecret(match[1], match[2]) })
}

func namedSecret(name, text string) bool {
	name = name[strings.LastIndexByte(name, ':')+1:] // a policy's condition keys start with their issuer
	name = slug(capital.ReplaceAllString(name, "${1}_$2"))
	match := secretName.FindStringSubmatch(name)
	return match != nil && !aboutSecret.MatchString(match[1]) && !requestToken.MatchString(name) && !notSecret.MatchString(text)
}
