"""The rates and times of the 45 tasks in ArduCopter's scheduler table."""

BUDGETS_US_BY_HERTZ = {
    400: [50, 50, 50, 180, 550, 300, 50],
    250: [130],
    200: [160, 50],
    100: [90, 75],
    50: [75, 200, 100, 75, 50, 75, 75, 50],
    25: [100, 110],
    20: [100],
    10: [120, 50, 50, 75, 100, 75, 50, 50, 75, 50, 350, 100, 100, 100, 100],
    5: [100],
    3.3: [75],
    3: [100, 90, 75],
    1: [100],
    0.1: [75],
}
TABLE = [
    {"rate": f"{hertz}Hz", "budget": f"{budget}us"}
    for hertz, budgets in BUDGETS_US_BY_HERTZ.items()
    for budget in budgets
]
TASKS = {f"t{index}": times for index, times in enumerate(TABLE)}
