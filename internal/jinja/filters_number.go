package jinja

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"go.starlark.net/starlark"
)

func absFilter(call Call, v starlark.Value) (starlark.Value, error) {
	if d, ok := v.(decimal); ok {
		return decimal{new(apd.Decimal).Abs(d.Decimal)}, call.Unpack()
	}
	switch number := asNumber(v).(type) {
	case starlark.Int:
		return starlark.MakeBigInt(new(big.Int).Abs(number.BigInt())), call.Unpack()
	case starlark.Float:
		return starlark.Float(math.Abs(float64(number))), call.Unpack()
	}
	return nil, notANumber(call, v)
}

func notANumber(call Call, v starlark.Value) error {
	return undefinedOr(fmt.Errorf("%s takes a number, not %s", call.Name, typeName(v)), v)
}

// toFloat is Python's float.
func toFloat(v starlark.Value) (float64, bool) {
	text, ok := v.(starlark.String)
	if !ok {
		return starlark.AsFloat(asNumber(v))
	}
	f, err := strconv.ParseFloat(strings.TrimFunc(string(text), isSpace), 64)
	return f, !errors.Is(err, strconv.ErrSyntax) && !strings.ContainsAny(string(text), "xX")
}

func floatFilter(call Call, v starlark.Value) (starlark.Value, error) {
	var fallback starlark.Value = starlark.Float(0)
	if err := undefinedOr(call.Unpack("default?", &fallback), v); err != nil {
		return nil, err
	}
	if f, ok := toFloat(v); ok {
		return starlark.Float(f), nil
	}
	return fallback, nil
}

func intFilter(call Call, v starlark.Value) (starlark.Value, error) {
	var fallback starlark.Value = starlark.MakeInt(0)
	base := 10
	if err := undefinedOr(call.Unpack("default?", &fallback, "base?", &base), v); err != nil {
		return nil, err
	}
	if integer, ok := asNumber(v).(starlark.Int); ok {
		return integer, nil
	}
	if text, ok := v.(starlark.String); ok {
		if integer, ok := parseInteger(string(text), base); ok {
			return starlark.MakeBigInt(integer), nil
		}
	}
	if f, ok := toFloat(v); ok && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return starlark.NumberToInt(starlark.Float(f))
	}
	return fallback, nil
}

func parseInteger(text string, base int) (*big.Int, bool) {
	if base != 0 && (base < 2 || base > 36) || len(text) > maxIntegerBits/4 {
		return nil, false
	}
	text = strings.ToLower(strings.TrimFunc(text, isSpace))
	digits := strings.TrimLeft(text, "+-")
	if base == 2 && strings.HasPrefix(digits, "0b") || base == 8 && strings.HasPrefix(digits, "0o") || base == 16 && strings.HasPrefix(digits, "0x") {
		base = 0
	}
	if strings.HasPrefix(digits, "_") || strings.HasSuffix(digits, "_") || strings.Contains(digits, "__") {
		return nil, false
	}
	return new(big.Int).SetString(strings.ReplaceAll(text, "_", ""), base)
}

// maxDecimalPlaces is beyond what any float can show, on either side of the point.
const maxDecimalPlaces = 400

func roundFilter(call Call, v starlark.Value) (starlark.Value, error) {
	places, mode := 0, "common"
	if err := call.Unpack("precision?", &places, "method?", &mode); err != nil {
		return nil, err
	}
	places = min(max(places, -maxDecimalPlaces), maxDecimalPlaces)
	number := asNumber(v)
	f, ok := starlark.AsFloat(number)
	if !ok {
		return nil, notANumber(call, v)
	}
	switch scale := math.Pow10(places); mode {
	case "ceil":
		return starlark.Float(math.Ceil(f*scale)/scale + 0), nil
	case "floor":
		return starlark.Float(math.Floor(f*scale) / scale), nil
	case "common":
	default:
		return nil, errors.New("round's method must be common, ceil or floor")
	}
	if d, ok := v.(decimal); ok {
		return d.rounded(places)
	}
	if integer, ok := number.(starlark.Int); ok {
		return starlark.MakeBigInt(roundHalfEven(new(big.Rat).SetInt(integer.BigInt()), places).Num()), nil
	}
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return v, nil
	}
	rounded, _ := roundHalfEven(new(big.Rat).SetFloat64(f), places).Float64()
	return starlark.Float(math.Copysign(rounded, f)), nil
}

// roundHalfEven works on the exact value, which is why Python rounds 2.675 down.
func roundHalfEven(x *big.Rat, places int) *big.Rat {
	scale, _ := new(big.Rat).SetString("1e" + strconv.Itoa(places))
	x.Mul(x, scale)
	whole, remainder := new(big.Int).DivMod(x.Num(), x.Denom(), new(big.Int))
	if half := remainder.Lsh(remainder, 1).Cmp(x.Denom()); half > 0 || half == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	return x.Quo(x.SetInt(whole), scale)
}

func fileSizeFilter(call Call, v starlark.Value) (starlark.Value, error) {
	var binary Flag
	if err := call.Unpack("binary?", &binary); err != nil {
		return nil, err
	}
	size, ok := toFloat(v)
	base, prefixes, unit := 1000.0, "kMGTPEZY", "B"
	if binary {
		base, prefixes, unit = 1024, "KMGTPEZY", "iB"
	}
	switch {
	case !ok:
		return nil, notANumber(call, v)
	case size == 1:
		return starlark.String("1 Byte"), nil
	case size < base:
		return starlark.String(fmt.Sprintf("%d Bytes", int64(size))), nil
	}
	for size /= base; size >= base && len(prefixes) > 1; size /= base {
		prefixes = prefixes[1:]
	}
	return starlark.String(fmt.Sprintf("%.1f %c%s", size, prefixes[0], unit)), nil
}
