//! The kind `math`.

use exam_format::Key;
use exam_format::Outcome::{Correct, Wrong};

use super::asking;

#[test]
fn math_is_equal_by_value() {
    asking("", "math", r"\frac{3}{8}")
        .values(
            Correct,
            &[
                "0.375",
                ".375",
                "6/16",
                r"\dfrac38",
                r"$x = \tfrac{3}{8}$.",
                r"37.5\%",
                r"3.75 \times 10^{-1}",
                "3.75e-1",
                "1/8 + 1/4 = 3/8",
                "3/8 or 0.375",
                r"\frac{3}{8} \approx 0.38",
                r"\frac{3}{8} \text{ of a mile}",
                "3/8 m/s^2",
                "3/8 N",
                "0,375 мили",
                "a + b = 3/8",
                "**3/8** units",
                "0.375 °C",
                "Therefore, x = 3/8",
                r"The probability is $\frac{3}{8}$.",
                "3/8 (in lowest terms)",
                "3/8, since 3 of the 8 cases fit",
            ],
        )
        .values(
            Wrong,
            &[
                "0.38",
                "-3/8",
                "8/3",
                "1/8 + 1/4",
                "3/8 or 5/8",
                "3/8 (or 5/8)",
                "not 3/8",
                "more than 3/8",
                "3/8 x",
                "0.375axy",
                "3/8 of x",
                "x != 3/8",
                "not x = 3/8",
                "0, 375",
                "3/8\n5/8",
                "3/8 million",
                r"\frac{3}{8}\pi",
                r"3/8 \pm 1",
                "3/0",
            ],
        );
    asking("", "math", "-123456789012345678901234567/98765432109876543210987654")
        .values(
            Correct,
            &[
                r"-\frac{123456789012345678901234567}{98765432109876543210987654}",
                r"\frac{-123,456,789,012,345,678,901,234,567}{98,765,432,109,876,543,210,987,654}",
                "−123456789012345678901234567 / 98765432109876543210987654",
            ],
        )
        .values(
            Wrong,
            &[
                "-123456789012345678901234568/98765432109876543210987654",
                "-1.2499999886093750001423828",
            ],
        );
    asking("", "math", r"1\frac{4}{5}")
        .values(Correct, &["9/5", "1 4/5", "1.8"])
        .values(Wrong, &["4/5"]);
    asking("", "math", r"\frac{1}{6}")
        .values(Correct, &[r"0.1\overline{6}"])
        .values(Wrong, &["0.16666666666666666667"]);
    asking("", "math", r"\$32,\!348").values(Correct, &["32348", "32,348 dollars", r"32\,348"]);
    asking("", "math", r"50\%")
        .values(Correct, &["50", "50 percent", "0.5"])
        .values(Wrong, &["0.5%"]);
    asking("", "math", r"\frac{\sqrt{2}}{2}")
        .values(Correct, &["1/√2", "sqrt(2)/2", "2^{-1/2}", r"\frac{\sqrt2}2 \text{ cm}"])
        .values(Wrong, &["0.7071067811865475244", r"\cos 45^\circ", r"\sqrt{2}"]);
    asking("", "math", r"2\pi")
        .values(Correct, &["2π", "2 pi", r"\pi \cdot 2 radians"])
        .values(Wrong, &["2", "6.28"]);
    asking("", "math", "x^2 - 2xy + y^2")
        .values(Correct, &["(x-y)^2", "y² + x² - 2yx"])
        .values(Wrong, &["(x+y)^2", "x^2 - y^2"]);
    asking("", "math", "6 - 5i")
        .values(Correct, &["-5i + 6", "z = 6-5i"])
        .values(Wrong, &["6 + 5i", "6"]);
    asking("", "math", r"2\ln 2").values(Correct, &[r"\ln(4)"]).values(Wrong, &[r"\log 4"]);
    asking("", "math", r"\cot x")
        .values(Correct, &["cot(x)"])
        .values(Wrong, &[r"\tan x", r"\cot 2x"]);
    asking("", "math", r"\text{(E)}")
        .values(Correct, &["E", "(E) Hyperbola"])
        .values(Wrong, &["(E) or (D)"]);
    asking("", "math", "52_8").values(Correct, &["52_{8}", "52"]);
    asking("", "math", r"\text{even}")
        .values(Correct, &["Even", "The function is even."])
        .values(Wrong, &["neve", "not even", "even or odd"]);
}

#[test]
fn math_has_tuples_sets_intervals_and_equations() {
    asking("", "math", r"\left( 3, \frac{\pi}{2} \right)")
        .values(Correct, &["(3, π/2)", r"(r, \theta) = (3, \pi/2)", r"3, \pi/2"])
        .values(Wrong, &[r"(\pi/2, 3)", r"[3, \pi/2]", r"3 or \pi/2", "3"]);
    asking("", "math", r"1 \pm \sqrt{19}")
        .values(
            Correct,
            &[
                r"1-\sqrt{19}, 1+\sqrt{19}",
                r"x = 1 + \sqrt{19} \text{ or } x = 1 - \sqrt{19}",
                r"\{1 \pm \sqrt{19}\}",
                r"\boxed{1+\sqrt{19}} and \boxed{1-\sqrt{19}}",
            ],
        )
        .values(Wrong, &[r"1 + \sqrt{19}", r"1 \pm \sqrt{19}, 0"]);
    asking("", "math", r"x \in [-2,7)")
        .values(Correct, &["[-2, 7)", r"-2 \le x < 7", "7 > x >= -2"])
        .values(Wrong, &["[-2, 7]", "(-2, 7)"]);
    asking("", "math", r"(-\infty, 2) \cup (3, \infty)")
        .values(Correct, &["(3, ∞) U (-∞, 2)", "x < 2 or x > 3"])
        .values(Wrong, &[r"(-\infty, 2)"]);
    asking("", "math", r"\begin{pmatrix} 1/5 \\ -2 \end{pmatrix}")
        .values(Correct, &[r"\begin{bmatrix} 0.2 \\ -2 \end{bmatrix}", "(1/5, -2)"])
        .values(Wrong, &["(-2, 1/5)"]);
    asking("", "math", "y = 2x + 3")
        .values(Correct, &["y = 3 + 2x", "2x + 3"])
        .values(Wrong, &["x = 2x + 3", "y = 2x"]);
    asking("", "math", "5x - 7y + 4 = 0")
        .values(Correct, &["7y = 5x + 4"])
        .values(Wrong, &["5x + 7y + 4 = 0", "0"]);
}

#[test]
fn a_tolerance_is_how_far_off_any_constant_may_be() {
    let mut asking = asking("", "math", "");
    asking.0.key = Key::Math { value: r"\pi".into(), tolerance: Some(0.01) };
    asking.values(Correct, &["3.14", "22/7", r"\pi"]).values(Wrong, &["3.1", "3.14 or 4", "x"]);
    asking.0.key = Key::Math { value: "0.3".into(), tolerance: Some(0.05) };
    asking.values(Correct, &["0.35", "1/4"]).values(Wrong, &["0.3501", "0.2499"]);
}

#[test]
fn huge_values_are_not_worked_out() {
    let (nested, long) = ("(".repeat(4000) + "1", "9".repeat(100_000));
    asking("", "math", "1").values(Wrong, &["9^{9^{9^9}}", "1e999999999", &nested, &long]);
    asking("", "math", "2^{2005}")
        .values(Correct, &[r"2 \cdot 4^{1002}"])
        .values(Wrong, &["2^{2005} + 1"]);
}

#[test]
fn a_percentage_has_one_reading_for_each_key() {
    asking("What is the chance?", "math", "0.5")
        .values(Correct, &["50%", "½"])
        .values(Wrong, &["0.5%"]);
    asking("What percentage?", "math", "0.5").values(Correct, &["0.5%"]).values(Wrong, &["50%"]);
    asking("", "math", "12.5").values(Correct, &["12.5%"]).values(Wrong, &["1250%"]);
}

#[test]
fn another_unit_than_the_keys_is_wrong() {
    asking("", "math", r"5\text{ cm}")
        .values(Correct, &["5", "5cm", "5 centimetres"])
        .values(Wrong, &["5 km", r"5\text{ m}"]);
    asking("", "math", "m+g").values(Correct, &["g+m"]);
}

#[test]
fn a_power_of_ten_is_a_plain_number() {
    asking("", "math", "1000000").values(Correct, &["10^6"]).values(Wrong, &["1000^2"]);
}
