package webhook

import (
	"errors"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const keyPrefix = "whsec_"

// signers sign once with each secret, so that a receiver can move from one to the next.
type signers []*standardwebhooks.Webhook

// newSigners takes any text as a key. A value that starts with whsec_ holds keys in base64, with spaces between.
func newSigners(secrets []string) (signers, error) {
	var all signers
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		if !strings.HasPrefix(secret, keyPrefix) {
			signer, err := standardwebhooks.NewWebhookRaw([]byte(secret))
			if err != nil {
				return nil, err
			}
			all = append(all, signer)
			continue
		}
		// Line breaks are not separators: base64 tools wrap a long key.
		for key := range strings.FieldsFuncSeq(secret, func(r rune) bool { return r == ' ' }) {
			signer, err := standardwebhooks.NewWebhook(key)
			if err != nil || !strings.HasPrefix(key, keyPrefix) {
				return nil, errors.New("the secret starts with whsec_, but what follows is not a key in base64")
			}
			all = append(all, signer)
		}
	}
	return all, nil
}

// sign returns the value of the webhook-signature header.
func (s signers) sign(id string, now time.Time, body []byte) (string, error) {
	var signatures []string
	for _, signer := range s {
		signature, err := signer.Sign(id, now, body)
		if err != nil {
			return "", err
		}
		signatures = append(signatures, signature)
	}
	return strings.Join(signatures, " "), nil
}
