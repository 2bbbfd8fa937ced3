"""What a body carries: its arms, its jib or its blades, and whatever of itself its lines fell short of.

It is what touches the body at a threshold that keeps it clear of the clutter, and what ends where it did at the next
threshold up. A wire or a streak of terrain runs on, or fades out. All is in the cells of a window, as in `relief`.
"""

import numpy as np

from thermobs_ros.core.confirm.body import outshines
from thermobs_ros.core.confirm.relief import BLUR_CELLS, breadth_of, cells_across, is_on_body
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, CONTRAST, STRENGTH, TOP_Y, WIDTH, lean_of, x_at
from thermobs_ros.core.kernel import inner_kernel, kernel

_LOWEST_SHARE, _OVER_CLUTTER = 0.07, 3.0  # the lowest threshold: of the body's relief; times a row's clutter
_SEED_SHARE, _PART_SHARE = 0.4, 0.25
_GRADES, _GRADE_RATIO = 7, 1.5
_KEPT_LENGTHS = (0.6, 0.2)  # of the body. Lower down, what branches off it may be a kerb that leads to the next pole.
_MOST_CLUTTER, _MOST_AREA = 0.03, 0.2  # of the cells in view
_TOP_SLACK, _SIDE_SLACK, _SLACK_CELLS = 0.15, 0.15, 1.5
_PLUMB, _FOOT = 0.12, 0.55  # a line that leans less, and ends lower down the body, stands on its own
_HEAVY_FOOT = 0.25  # so does a heavy one that ends less far down
_STOUTEST, _HEAVIEST = 0.4, 0.1  # a light line: of a lattice's breadth; of a stem's contrast, summed over its area
# What is known of the head at each grade.
_IS_CLEAR, _RUNS_ON, _TOP, _TOP_COLUMN, _LEFT, _RIGHT = range(6)


@kernel
def head_of(
    relief: np.ndarray, clutter: np.ndarray, is_in_view: np.ndarray, sides: np.ndarray, turn_row: int
) -> tuple[np.ndarray, np.ndarray, int, int, float]:
    """Its cells, the row and column of its highest, and the threshold there. The row is -1 if there is no telling."""
    top, base = int(sides[0, TOP_Y] + 0.5), min(int(sides[0, BASE_Y]), len(relief) - 1)
    level, peak = 0.0, 0.0
    for row in range(top, (top + base) // 2):
        first, last = cells_across(sides, row, relief.shape[1])
        highest = max(relief[row, first : last + 1].max(), 0)
        level, peak = level + highest / ((base - top) // 2), max(peak, highest)
    floors = np.maximum(_OVER_CLUTTER * clutter, _LOWEST_SHARE * max(level, peak / 2) + 1e-3)
    grades, seeds = _graded(relief, floors), np.zeros(relief.shape, np.bool_)
    for row in range(min(top, turn_row) if turn_row >= 0 else top, base):
        first, last = cells_across(sides, row, relief.shape[1])
        for column in range(first, last + 1):
            seeds[row, column] = row == turn_row or relief[row, column] > _SEED_SHARE * level
    is_lattice = breadth_of(sides) > sides[0, WIDTH]
    jib_grade = 1 + np.log(_PART_SHARE * level / floors[top] + 1e-6) / np.log(_GRADE_RATIO) if is_lattice else _GRADES
    parts, reached = grades[:0] > 0, grades[:0] > 0
    for kept in _KEPT_LENGTHS:
        rows = int(top + kept * (base - top)) + 1
        joined, heads = _joined(grades[:rows], seeds, is_in_view, top, jib_grade)
        for grade in range(_GRADES, 0, -1):
            is_plain = floors[top:rows].mean() * _GRADE_RATIO ** (grade - 1) > _PART_SHARE * level
            if kept == _KEPT_LENGTHS[0] and is_plain and heads[grade, _IS_CLEAR]:
                reached = joined >= grade
        top_grade = _steady_grade(heads, 1, _TOP, float(top), _TOP_SLACK)
        if top_grade:
            middle = x_at(sides[0], top)
            grade = _steady_grade(heads, top_grade, _LEFT, middle, _SIDE_SLACK)
            grade = _steady_grade(heads, grade, _RIGHT, middle, _SIDE_SLACK) if grade else 0
            row, column = int(heads[top_grade, _TOP]), int(heads[top_grade, _TOP_COLUMN])
            scale = _GRADE_RATIO ** (top_grade - 1)
            if row <= top + 1 or floors[top:row].max() * scale < _PART_SHARE * level:  # else its top may be hidden
                return joined >= (grade or _GRADES + 1), reached, row, column, floors[row] * scale
    return parts, reached, -1, 0, 0.0


@inner_kernel
def stands_alone(line: np.ndarray, sides: np.ndarray) -> bool:
    """Whether a line beside the body is upright, and reaches down with it or is heavy, as the next in a row is.

    So does one that outshines the body, or a mast would be taken for the head of the road that leads past it.
    """
    top, length = sides[0, TOP_Y], sides[0, BASE_Y] - sides[0, TOP_Y]
    askew = min(abs(lean_of(line)), abs(lean_of(line) - (lean_of(sides[0]) + lean_of(sides[1])) / 2))
    if askew >= _PLUMB:
        return False
    if line[BASE_Y] > top + (_FOOT if is_light(line, sides) else _HEAVY_FOOT) * length:
        return True
    is_aside = not is_on_body(line[BASE_X], max(line[BASE_Y], top), sides, BLUR_CELLS)
    return is_aside and outshines(line, sides[0, CONTRAST]) and line[STRENGTH] > sides[0, STRENGTH]


@inner_kernel
def is_light(line: np.ndarray, sides: np.ndarray) -> bool:
    """Whether the body could carry it."""
    stout = line[WIDTH] / breadth_of(sides)
    if breadth_of(sides) > sides[0, WIDTH]:
        return stout < _STOUTEST
    tall = (line[BASE_Y] - max(line[TOP_Y], sides[0, TOP_Y])) / (sides[0, BASE_Y] - sides[0, TOP_Y])
    return tall * stout * abs(line[CONTRAST] / sides[0, CONTRAST]) < _HEAVIEST


@kernel
def _graded(relief: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """How many of the thresholds each cell exceeds."""
    grades = np.zeros(relief.shape, np.uint8)
    for row in range(len(relief)):
        cells, counted, threshold = relief[row], grades[row], np.float32(floors[row])
        for _ in range(_GRADES):
            for column in range(len(cells)):
                counted[column] += cells[column] > threshold
            threshold *= np.float32(_GRADE_RATIO)
    return grades


@kernel
def _joined(
    grades: np.ndarray, seeds: np.ndarray, is_in_view: np.ndarray, top: int, jib_grade: float
) -> tuple[np.ndarray, np.ndarray]:
    """The highest grade at which each cell is joined to the body, and the extent of what is joined at each grade.

    From `jib_grade` up, it may leave the window on one side.
    """
    rows, columns = grades.shape
    joined, heads = np.zeros(grades.shape, np.uint8), np.zeros((_GRADES + 1, 6))
    raised, in_view = np.zeros(_GRADES + 1), 0
    for row in range(rows):
        for column in range(columns):
            in_view += is_in_view[row, column]
            if grades[row, column]:
                raised[grades[row, column]] += 1
    queue, count = np.empty((rows * columns, 2), np.int16), 0
    highest, at, left, right, starts = rows, 0, columns, 0, np.flatnonzero(seeds[:rows])
    for grade in range(_GRADES, 0, -1):
        for seed in starts:
            row, column = divmod(seed, columns)
            if grades[row, column] >= grade and not joined[row, column]:
                joined[row, column], queue[count, 0], queue[count, 1], count = grade, row, column, count + 1
        done = 0
        while done < count <= _MOST_AREA * in_view:
            row, column, done = queue[done, 0], queue[done, 1], done + 1
            if row < highest:
                highest, at = row, column
            left, right = min(left, column), max(right, column)
            for y in range(max(row - 1, 0), min(row + 2, rows)):
                for x in range(max(column - 1, 0), min(column + 2, columns)):
                    if grades[y, x] >= grade and not joined[y, x]:
                        joined[y, x], queue[count, 0], queue[count, 1], count = grade, y, x, count + 1
        row = min(max(top, highest), rows - 1)
        spans_view = count > 0 and not (
            is_in_view[row, max(left - 1, 0)] or is_in_view[row, min(right + 1, columns - 1)]
        )
        if count > _MOST_AREA * in_view:
            break
        head = heads[grade]
        head[_IS_CLEAR] = count > 0 and raised[grade:].sum() - count <= _MOST_CLUTTER * in_view
        ends_out = (left == 0) + (right == columns - 1)
        head[_RUNS_ON] = spans_view or highest == 0 or ends_out > (grade >= jib_grade)
        head[_TOP], head[_TOP_COLUMN], head[_LEFT], head[_RIGHT] = highest, at, left, right
    return joined, heads


@kernel
def _steady_grade(heads: np.ndarray, lowest: int, measure: int, start: float, slack: float) -> int:
    """The lowest grade at which the head is clear, and reaches about as far from `start` as at the next. Else 0."""
    for grade in range(lowest, _GRADES):
        own, higher = heads[grade], heads[grade + 1]
        is_steady = abs(own[measure] - higher[measure]) <= _SLACK_CELLS + slack * abs(higher[measure] - start)
        if own[_IS_CLEAR] and higher[_IS_CLEAR] and not own[_RUNS_ON] and is_steady:
            return grade
    return 0
