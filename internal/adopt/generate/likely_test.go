package generate

import "testing"

func TestLikelySecrets(t *testing.T) {
	for want, cases := range map[bool][][2]string{
		true: {
			{"DB_PASSWORD", "x"}, {"PGPASSWORD", "12345678"}, {"clientSecret", "x"}, {"SECRET_KEY_BASE", "x"}, {"GITHUB_TOKEN", "x"},
			{"X-Api-Key", "x"}, {"AWS_SECRET_ACCESS_KEY", "x"}, {"smtp.pass", "x"}, {"PASSWORD_PROD", "x"}, {"Authorization", "Bearer x"},
			{"url", "redis://:x@host"}, {"pem", "-----BEGIN RSA PRIVATE KEY-----"}, {"a", "ghp_" + "0123456789abcdefghij"},
			{"script", "run --db-password=x"}, {"yaml", "db:\n  password: x\n"}, {"doc", `{ "db": { "password": "x" } }`},
			{"doc", `[ {"name": "TOKEN", "value": "x"} ]`}, {"url", "https://host/?a=b&token=x"}, {"db", "Server=a;Pwd=x;"},
		},
		false: {
			{"SECRET_NAME", "prod/db"}, {"secretName", "tls"}, {"DB_SECRET", "arn:aws:secretsmanager:r:1:secret:db"}, {"TOKEN_URL", "https://host"},
			{"http_tokens", "required"}, {"creation_token", "x"}, {"kms_key_id", "x"}, {"AWS_ACCESS_KEY_ID", "x"}, {"hash_key", "id"}, {"key", "x"},
			{"USE_PASSWORD", "false"}, {"bypass", "x"}, {"token.actions.example.com:sub", "repo:a/b"}, {"Action", "secretsmanager:GetSecretValue"},
			{"url", "https://host:8443/a@b"}, {"script", "PASSWORD=$(fetch) TOKEN=$TOKEN run"}, {"description", "Rotates the password"},
			{"doc", `{ "Action": "iam:ChangePassword" }`},
		},
	} {
		for _, c := range cases {
			if got := likelySecret(c[0], c[1]); got != want {
				t.Errorf("%s = %q: got %t, want %t", c[0], c[1], got, want)
			}
		}
	}
}
