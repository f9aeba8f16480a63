package browser

import (
	"context"

	"github.com/chromedp/chromedp"
)

const guardPress = `
	window.missed = true;
	window.guard = (event) => {
		window.missed = !isTarget(event.target);
		if (!missed) return;
		event.preventDefault();
		event.stopPropagation();
	};
	addEventListener("click", guard, {capture: true, once: true});
	aim`

// Press clicks the mouse at the page's window.aim, an [x, y], and reports whether window.isTarget accepts the element
// that it hit. A page may redraw between the aim and the press, so one that hits anything else has no effect.
func Press(tab context.Context) (hit bool, err error) {
	aim, err := chromedp.Run(tab, chromedp.Evaluate[[2]float64](guardPress))
	if err != nil {
		return false, err
	}
	if err := chromedp.Do(tab, chromedp.MouseClickXY(aim[0], aim[1])); err != nil {
		return false, err
	}
	return chromedp.Run(tab, chromedp.Evaluate[bool](`removeEventListener("click", window.guard, true); !window.missed`))
}
