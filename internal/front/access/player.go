package access

import (
	"errors"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

const (
	// MaxPlayerLife bounds a player's token, which cannot be revoked alone.
	MaxPlayerLife = 24 * time.Hour
	// clockSlack lets a token pass on a node whose clock is behind its signer's. No token outlasts its exp by it.
	clockSlack = 5 * time.Minute
	audience   = "questd"
)

var playerTokens = jwt.NewParser(
	jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}),
	jwt.WithAudience(audience), jwt.WithExpirationRequired(), jwt.WithLeeway(clockSlack))

// Mint makes a token for one player. It is a JWT whose key is the caller's own token, so every server
// with that token accepts it, and it is revoked with that token.
func (c *Caller) Mint(player string, life time.Duration) (token string, expires time.Time, err error) {
	if refusal := c.May(Display, player); refusal != nil {
		return "", expires, refusal
	}
	switch {
	case c.key == nil:
		return "", expires, fault.New(fault.WrongState, "this server has no tokens, so a player needs none; see --tokens")
	case life < time.Second || life > MaxPlayerLife:
		return "", expires,
			fault.New(fault.InvalidRequest, "a player's token lasts from 1 to %.0f seconds", MaxPlayerLife.Seconds())
	}
	end := jwt.NewNumericDate(time.Now().Add(life))
	claims := jwt.RegisteredClaims{Issuer: c.Name, Subject: player, Audience: jwt.ClaimStrings{audience}, ExpiresAt: end}
	token, err = jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(c.key())
	return token, end.UTC(), err
}

func (t *table) player(token string) (*Caller, *fault.Error) {
	var claims jwt.RegisteredClaims
	if _, _, err := playerTokens.ParseUnverified(token, &claims); err != nil {
		return nil, errUnknown
	}
	for _, signer := range t.signers[claims.Issuer] {
		_, err := playerTokens.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return signer.key(), nil })
		switch {
		case errors.Is(err, jwt.ErrTokenExpired):
			return nil, errExpired
		case errors.Is(err, jwt.ErrTokenInvalidClaims): // claims are checked only under a good signature
			return nil, fault.New(fault.Unauthorized,
				"a player's token needs exp, the aud %q, and no nbf more than %v ahead", audience, clockSlack)
		case err != nil:
			continue
		case !time.Now().Before(claims.ExpiresAt.Time):
			return nil, errExpired
		case event.CheckPlayer(claims.Subject) != nil:
			return nil, fault.New(fault.Unauthorized, "the token's sub is not a player's id")
		case time.Until(claims.ExpiresAt.Time) > MaxPlayerLife+clockSlack:
			return nil, fault.New(fault.Unauthorized, "the token's exp is more than %v ahead", MaxPlayerLife)
		}
		return &Caller{
			Name: signer.Name, Roles: Player, Player: claims.Subject, Expires: claims.ExpiresAt.UTC(), life: signer.life,
		}, nil
	}
	return nil, errUnknown
}

// Insider reports whether a request's sender may learn the cause of an outage: anyone where there are no tokens,
// and otherwise whoever has one that is not a player's.
func (g *Gate) Insider(r *http.Request) bool {
	caller, refusal := g.AdmitRequest(r, false)
	return refusal == nil && caller.Roles != Player
}
