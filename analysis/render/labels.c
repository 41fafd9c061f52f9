// Tries the places around each mark in turn, until one is free of markers and of the labels so far.
#include "render/labels.h"

#include "render/svg.h"

enum {
    MARKER_PX = 13, // the width and height of a marker, and the height of a label
    GAP_PX = 1,
};

struct box {
    double x, y, width_px; // around that middle
};

static bool is_free(struct box box, const struct box *taken, size_t count) {
    for (EACH(other, taken, count))
        if (fabs(box.x - other->x) < (box.width_px + other->width_px) / 2 && fabs(box.y - other->y) < MARKER_PX)
            return false;
    return true;
}

void draw_short_labels(const struct chart *chart, const struct scale *x, const struct scale *y, FILE *out) {
    static const struct {
        int across, down;
    } sides[] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
    struct box *taken = pooled_array(2 * chart->mark_count, sizeof *taken); // the marks' boxes, then the labels'
    size_t count = 0;
    for (EACH(mark, chart->marks, chart->mark_count))
        taken[count++] = (struct box){place(x, mark->x), place(y, mark->value.value),
                                      chart->series[mark->series].dashed ? -HUGE_VAL : MARKER_PX};
    for (size_t i = 0; i < chart->mark_count; i++) {
        const char *label = chart->marks[i].label;
        const double width_px = text_width_px(label, VALUE_FONT) + 4; // with a space, so that 1 and 2 do not read 12
        for (size_t k = 0; label && k < GT_COUNT(sides); k++) {
            const struct box box = {taken[i].x + sides[k].across * (GAP_PX + (MARKER_PX + width_px) / 2),
                                    taken[i].y + sides[k].down * (GAP_PX + MARKER_PX), width_px};
            if (!is_free(box, taken, count)) continue;
            draw_text(label, VALUE_FONT, box.x, box.y + 4.5, ANCHOR_MIDDLE, INFINITY, out);
            taken[count++] = box;
            break;
        }
    }
}
