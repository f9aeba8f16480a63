package sketch

import (
	"math/bits"
	"slices"
)

// All arithmetic is modulo the largest prime that fits five bytes.
const (
	sumBytes  = 5
	primeBits = 8 * sumBytes
	primeGap  = 87
	prime     = 1<<primeBits - primeGap
	lowBits   = 1<<primeBits - 1
)

func add(a, b uint64) uint64 { return (a + b) % prime }

func sub(a, b uint64) uint64 { return (a + prime - b) % prime }

// mul needs no division, since 2^primeBits is primeGap modulo the prime.
func mul(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	folded := (high<<(64-primeBits)|low>>primeBits)*primeGap + low&lowBits
	folded = (folded>>primeBits)*primeGap + folded&lowBits
	if folded >= prime {
		folded -= prime
	}
	return folded
}

// inverse is a^(prime-2), by Fermat's little theorem.
func inverse(a uint64) uint64 {
	result := uint64(1)
	for exponent := uint64(prime - 2); exponent > 0; exponent >>= 1 {
		if exponent&1 == 1 {
			result = mul(result, a)
		}
		a = mul(a, a)
	}
	return result
}

// A polynomial lists its coefficients, lowest first. The last is not 0.
type polynomial []uint64

func (p polynomial) degree() int { return len(p) - 1 }

func (p polynomial) trimmed() polynomial {
	for len(p) > 0 && p[len(p)-1] == 0 {
		p = p[:len(p)-1]
	}
	return p
}

func (p polynomial) at(x uint64) (value uint64) {
	for _, coefficient := range slices.Backward(p) {
		value = add(mul(value, x), coefficient)
	}
	return value
}

// minus returns p - factor * x^shift * q, untrimmed. It may overwrite p.
func (p polynomial) minus(factor uint64, shift int, q polynomial) polynomial {
	for len(p) < shift+len(q) {
		p = append(p, 0)
	}
	for i, coefficient := range q {
		p[shift+i] = sub(p[shift+i], mul(factor, coefficient))
	}
	return p
}

func (p polynomial) times(q polynomial) (product polynomial) {
	for i, coefficient := range p {
		product = product.minus(sub(0, coefficient), i, q)
	}
	return product.trimmed()
}

func (p polynomial) divide(by polynomial) (quotient, rest polynomial) {
	quotient, rest = make(polynomial, max(len(p)-by.degree(), 0)), slices.Clone(p)
	scale := inverse(by[by.degree()])
	for i := range slices.Backward(quotient) {
		quotient[i] = mul(rest[i+by.degree()], scale)
		rest = rest.minus(quotient[i], i, by)
	}
	return quotient, rest.trimmed()
}

func (p polynomial) power(exponent uint64, modulus polynomial) polynomial {
	result := polynomial{1}
	for bit := bits.Len64(exponent) - 1; bit >= 0; bit-- {
		result = result.times(result)
		if exponent>>bit&1 == 1 {
			result = result.times(p)
		}
		_, result = result.divide(modulus)
	}
	return result
}

func gcd(p, q polynomial) polynomial {
	for len(q) > 0 {
		_, rest := p.divide(q)
		p, q = q, rest
	}
	return p
}

// recurrenceOf returns the characteristic polynomial of the shortest linear recurrence that gives the sums.
// It is the algorithm of Berlekamp and Massey.
func recurrenceOf(sums []uint64) polynomial {
	current, former := polynomial{1}, polynomial{1}
	length, shift, formerScale := 0, 0, uint64(1)
	for n := range sums {
		shift++
		var miss uint64
		for i, coefficient := range current[:min(len(current), length+1)] {
			miss = add(miss, mul(coefficient, sums[n-i]))
		}
		if miss == 0 {
			continue
		}
		next := slices.Clone(current).minus(mul(miss, formerScale), shift, former)
		if 2*length <= n {
			length, shift, former, formerScale = n+1-length, 0, current, inverse(miss)
		}
		current = next
	}
	characteristic := make(polynomial, length+1)
	copy(characteristic, current)
	slices.Reverse(characteristic)
	return characteristic
}

// roots fails unless p is a product of distinct linear factors, which is so exactly if it divides x^prime - x.
func (p polynomial) roots() (roots []uint64, ok bool) {
	x := polynomial{0, 1}
	if p.degree() > 1 && !slices.Equal(x.power(prime, p), x) {
		return nil, false
	}
	return p.split(0)
}

// maxSplits bounds the tries to part two roots. Each succeeds one time in two.
const maxSplits = 64

// split parts the roots r for which r+offset is a square from the others, as Cantor and Zassenhaus do.
func (p polynomial) split(offset uint64) (roots []uint64, ok bool) {
	switch {
	case p.degree() == 0:
		return nil, true
	case p.degree() == 1:
		return []uint64{mul(sub(0, p[0]), inverse(p[1]))}, true
	case offset == maxSplits:
		return nil, false
	}
	// Ids are often neighbours, so the offsets are spread out.
	const stride = 0x9e3779b97f
	symbol := polynomial{mul(offset, stride), 1}.power((prime-1)/2, p)
	squares := gcd(p, symbol.minus(1, 0, polynomial{1}).trimmed())
	others, _ := p.divide(squares)
	first, firstOK := squares.split(offset + 1)
	second, secondOK := others.split(offset + 1)
	return append(first, second...), firstOK && secondOK
}
