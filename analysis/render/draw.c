// Draws a chart as SVG, from the top down: title, legend, plot, axis. A row's name stands above its marks and not
// beside them, so that a chart can be narrow.
#include "render/labels.h"
#include "render/scale.h"
#include "render/svg.h"
#include "result/doubts.h"

#include <stdlib.h>

#define DOUBT_FONT ((struct font){"doubt", 13})
#define INSIDE_FONT ((struct font){"inside", 13})

enum {
    MARGIN_PX = 12,
    LINE_PX = 18,
    ROW_NAME_PX = 24,
    SPAN_PX = 24,
    SAMPLES_PX = 11,
    SYMBOL_PX = 19,
    X_TICK_GAP_PX = 58,
    Y_TICK_GAP_PX = 30,
};

struct canvas {
    const struct chart *chart;
    FILE *out;
    double left, right;
    double y; // how far down the chart has been drawn
};

static double width_of(const struct canvas *canvas) {
    return canvas->right - canvas->left;
}

static enum color color_of(const struct chart *chart, const struct chart_mark *mark) {
    return chart->series[mark->series].color;
}

static const char *label_of(const struct chart_mark *mark) {
    return mark->doubts && mark->label ? phrase("%s ?", mark->label) : mark->label;
}

static bool has_whiskers(const struct chart_mark *mark) {
    return mark->value.low < mark->value.high && !is_too_wide(mark->value);
}

// ---- Legend and axis ----

static void draw_whiskers(const struct canvas *canvas, double from_x, double to_x, double y) {
    fprintf(canvas->out, "<path class=\"line\" d=\"M%.1f %.1fv8m0-4H%.1fm0-4v8\"/>", from_x, y - 4, to_x);
}

// Draws the name of a legend's entry at `*x` or on a new line, moves `*x` on, and returns where its symbol starts.
static double add_entry(struct canvas *canvas, const char *name, double *x) {
    const double width_px = SYMBOL_PX + text_width_px(name, PLAIN_FONT);
    if (*x + width_px > canvas->right) {
        *x = canvas->left;
        canvas->y += LINE_PX;
    }
    const double start = *x;
    draw_text(name, PLAIN_FONT, start + SYMBOL_PX, canvas->y - 1.5, ANCHOR_START, width_of(canvas) - SYMBOL_PX,
              canvas->out);
    *x += width_px + 10;
    return start;
}

static void draw_symbol(const struct canvas *canvas, const struct series *series, double x) {
    const double y = canvas->y - 6;
    open_group(series->color, NULL, canvas->out);
    if (series->dashed)
        draw_line("line dashed", x, y, x + 15, y, canvas->out);
    else if (canvas->chart->kind == CHART_SPANS)
        fprintf(canvas->out, "<rect class=\"span\" x=\"%.1f\" y=\"%.1f\" width=\"12\" height=\"12\"/>", x + 2, y - 6);
    else
        draw_marker(series->color, x + 8, y, canvas->out);
    close_group(canvas->out);
}

static bool has_intervals(const struct chart *chart) {
    for (size_t i = 0; chart->kind != CHART_SPANS && i < chart->mark_count; i++)
        if (has_whiskers(&chart->marks[i])) return true;
    return false;
}

static void draw_legend(struct canvas *canvas) {
    const struct chart *chart = canvas->chart;
    double x = INFINITY;
    for (EACH(series, chart->series, chart->series_count))
        if (series->name) draw_symbol(canvas, series, add_entry(canvas, series->name, &x));
    if (chart->limit_name) {
        const double at = add_entry(canvas, chart->limit_name, &x) + 10;
        draw_line("limit", at, canvas->y - 13, at, canvas->y + 1, canvas->out);
    }
    if (has_intervals(chart)) {
        const double at = add_entry(canvas, "95% interval", &x);
        open_group(COLOR_GREY, NULL, canvas->out);
        draw_whiskers(canvas, at + 2, at + 14, canvas->y - 6);
        close_group(canvas->out);
    }
    canvas->y += 6;
}

static void draw_band(const struct canvas *canvas, const struct scale *x, double left, double height_px) {
    fprintf(canvas->out, "<rect class=\"band\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>", left, canvas->y,
            canvas->right - left, height_px);
    fputs("<path class=\"grid\" d=\"", canvas->out);
    for (size_t i = 0; i < x->tick_count; i++)
        fprintf(canvas->out, "M%.1f %.1fv%.0f", place(x, x->ticks[i]), canvas->y, height_px);
    fputs("\"/>\n", canvas->out);
}

static void draw_axis_title(const struct canvas *canvas, const struct axis *axis, double x, enum anchor anchor) {
    const char *title = phrase("%s%s", axis->title, axis->logarithmic ? " (log scale)" : "");
    draw_text(title, FAINT_FONT, x, canvas->y, anchor, width_of(canvas), canvas->out);
}

static void draw_x_axis(struct canvas *canvas, const struct scale *x) {
    canvas->y += 16;
    double free_from = 0;
    for (size_t i = 0; i < x->tick_count; i++) {
        const char *tick = format_tick(x->axis->unit, x->ticks[i]);
        const double half_px = text_width_px(tick, FAINT_FONT) / 2;
        const double middle = fmin(fmax(place(x, x->ticks[i]), half_px + 2), canvas->right + MARGIN_PX - 2 - half_px);
        if (middle - half_px < free_from) continue;
        draw_text(tick, FAINT_FONT, middle, canvas->y, ANCHOR_MIDDLE, INFINITY, canvas->out);
        free_from = middle + half_px + 2;
    }
    canvas->y += LINE_PX;
    draw_axis_title(canvas, x->axis, (canvas->left + canvas->right) / 2, ANCHOR_MIDDLE);
}

// ---- Rows of dots or spans ----

static void cover_samples(struct range *range, const struct axis *axis, const struct chart_mark *mark) {
    cover(range, axis, gt_quantile(mark->samples, mark->sample_count, 0.1));
    cover(range, axis, gt_quantile(mark->samples, mark->sample_count, 0.9));
}

// If the mark shares its lane with a dot of a greater value, returns that dot. The mark's label then goes on its left.
static const struct chart_mark *greater_partner(const struct chart *chart, size_t index) {
    const struct chart_mark *mark = &chart->marks[index];
    for (size_t i = index ? index - 1 : 0; i <= index + 1 && i < chart->mark_count; i++) {
        const struct chart_mark *other = &chart->marks[i];
        const bool greater =
            other->value.value > mark->value.value || (other->value.value == mark->value.value && i > index);
        if (other->row == mark->row && other->lane == mark->lane && greater) return other;
    }
    return NULL;
}

static struct scale scale_for_rows(const struct canvas *canvas) {
    const struct chart *chart = canvas->chart;
    struct range range = EMPTY_RANGE;
    double left_px = 0, right_px = 0;
    for (size_t i = 0; i < chart->mark_count; i++) {
        const struct chart_mark *mark = &chart->marks[i];
        if (chart->kind == CHART_SPANS) {
            cover(&range, &chart->x, mark->value.high);
            continue;
        }
        cover_estimate(&range, &chart->x, mark->value);
        if (mark->limit > 0) cover(&range, &chart->x, mark->limit);
        if (mark->sample_count) cover_samples(&range, &chart->x, mark);
        const double label_px = fmin(10 + text_width_px(label_of(mark), VALUE_FONT), 0.4 * width_of(canvas));
        left_px = fmax(left_px, greater_partner(chart, i) ? label_px : 8);
        right_px = fmax(right_px, greater_partner(chart, i) ? 8 : label_px);
    }
    return make_scale(&chart->x, range, canvas->left + left_px, canvas->right - right_px, X_TICK_GAP_PX);
}

static void draw_samples(const struct canvas *canvas, const struct scale *x, const struct chart_mark *mark, double y) {
    fputs("<path class=\"samples\" d=\"", canvas->out);
    for (size_t i = 0; i < mark->sample_count; i++)
        fprintf(canvas->out, "M%.0f %.0fv10", place(x, mark->samples[i]), y - 5);
    fputs("\"/>", canvas->out);
}

static void draw_dot(const struct canvas *canvas, const struct scale *x, size_t index, double y) {
    const struct chart_mark *mark = &canvas->chart->marks[index], *partner = greater_partner(canvas->chart, index);
    const struct estimate value = mark->value;
    const bool shown = can_show(x->axis, value.value), has_interval = shown && has_whiskers(mark);
    const double at = shown ? place(x, value.value) : canvas->left + 8;
    const double low = has_interval ? place(x, value.low) : at, high = has_interval ? place(x, value.high) : at;
    double label_x = fmax(at + 9, high + 4);
    open_group(color_of(canvas->chart, mark), mark, canvas->out);
    if (partner) draw_line("link", at, y, place(x, partner->value.value), y, canvas->out);
    if (mark->sample_count) draw_samples(canvas, x, mark, y);
    if (has_interval) draw_whiskers(canvas, low, high, y);
    if (isnan(value.value))
        fprintf(canvas->out, "<path class=\"line\" d=\"M%.1f %.1fl8 8m0-8l-8 8\"/>", at - 4, y - 4);
    else
        draw_marker(color_of(canvas->chart, mark), at, y, canvas->out);
    if (mark->limit > 0) {
        const double limit_x = place(x, mark->limit);
        draw_line("limit", limit_x, y - LINE_PX / 2.0, limit_x, y + LINE_PX / 2.0, canvas->out);
        if (limit_x < label_x + text_width_px(label_of(mark), VALUE_FONT)) label_x = fmax(label_x, limit_x + 5);
    }
    if (partner)
        draw_text(label_of(mark), VALUE_FONT, fmin(at - 9, low - 4), y + 4.5, ANCHOR_END, at - 8, canvas->out);
    else
        draw_text(label_of(mark), VALUE_FONT, label_x, y + 4.5, ANCHOR_START, canvas->right + 4 - label_x, canvas->out);
    close_group(canvas->out);
}

static void draw_span(const struct canvas *canvas, const struct scale *x, const struct chart_mark *mark, double y) {
    const double start = place(x, mark->value.low), width_px = fmax(place(x, mark->value.high) - start, 1.5);
    open_group(color_of(canvas->chart, mark), mark, canvas->out);
    const double gap_px = width_px > 3 ? 0.7 : 0; // a gap keeps neighbours of one colour apart
    fprintf(canvas->out, "<rect class=\"span\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\"/>", start,
            y - SPAN_PX / 2.0 + 1, width_px - gap_px, SPAN_PX - 2);
    if (width_px >= fmin(text_width_px(label_of(mark), INSIDE_FONT) + 4, 100))
        draw_text(label_of(mark), INSIDE_FONT, start + width_px / 2, y + 4.5, ANCHOR_MIDDLE, width_px - 3, canvas->out);
    close_group(canvas->out);
}

static void draw_row_name(struct canvas *canvas, const struct chart_row *row) {
    const double label_px = row->label ? text_width_px(row->label, LABEL_FONT) + 7 : 0;
    const bool fits = label_px + text_width_px(row->detail, FAINT_FONT) <= width_of(canvas);
    canvas->y += ROW_NAME_PX - 5;
    draw_text(row->label, LABEL_FONT, canvas->left, canvas->y, ANCHOR_START, width_of(canvas), canvas->out);
    if (fits)
        draw_text(row->detail, FAINT_FONT, canvas->left + label_px, canvas->y, ANCHOR_START, INFINITY, canvas->out);
    canvas->y += 5;
    if (!fits)
        canvas->y = draw_paragraph(row->detail, FAINT_FONT, canvas->left, canvas->y, width_of(canvas), canvas->out);
}

static double lane_height_px(const struct chart *chart, const struct chart_mark *mark) {
    if (chart->kind == CHART_SPANS) return SPAN_PX;
    return mark->sample_count ? SAMPLES_PX : LINE_PX;
}

// Draws the row that starts at the mark `first`, and returns the next row's first.
static size_t draw_row(struct canvas *canvas, const struct scale *x, const struct scale *grid, size_t first) {
    const struct chart *chart = canvas->chart;
    const double lane_px = lane_height_px(chart, &chart->marks[first]);
    size_t end = first;
    double height_px = 0;
    for (; end < chart->mark_count && chart->marks[end].row == chart->marks[first].row; end++)
        height_px = fmax(height_px, 4 + lane_px * (double)(chart->marks[end].lane + 1));
    for (const struct chart_mark *mark = &chart->marks[first]; mark < &chart->marks[end]; mark++)
        if (mark->cause > 0 && mark->cause <= first)
            draw_line("link", place(x, chart->marks[mark->cause - 1].value.low), canvas->y, place(x, mark->value.low),
                      canvas->y + ROW_NAME_PX, canvas->out);
    if (chart->row_count) draw_row_name(canvas, &chart->rows[chart->marks[first].row]);
    draw_band(canvas, grid, canvas->left, height_px);
    for (size_t i = first; i < end; i++) {
        const double y = canvas->y + 2 + lane_px * ((double)chart->marks[i].lane + 0.5);
        if (chart->kind == CHART_SPANS)
            draw_span(canvas, x, &chart->marks[i], y);
        else
            draw_dot(canvas, x, i, y);
    }
    canvas->y += height_px;
    return end;
}

static void draw_rows(struct canvas *canvas) {
    const struct scale x = scale_for_rows(canvas), grid = continue_scale(&x, canvas->right, X_TICK_GAP_PX);
    for (size_t first = 0; first < canvas->chart->mark_count;) first = draw_row(canvas, &x, &grid, first);
    draw_x_axis(canvas, &grid);
}

// ---- Lines ----

static bool is_point_of(const struct chart *chart, const struct chart_mark *mark, size_t series) {
    return mark->series == series && can_show(&chart->x, mark->x) && can_show(&chart->y, mark->value.value);
}

static void join_points(const struct canvas *canvas, const struct scale *x, const struct scale *y, size_t index) {
    const struct chart *chart = canvas->chart;
    const struct series *series = &chart->series[index];
    fprintf(canvas->out, "<polyline class=\"c%d line%s\" points=\"", (int)series->color,
            series->dashed ? " dashed" : "");
    for (EACH(mark, chart->marks, chart->mark_count))
        if (is_point_of(chart, mark, index))
            fprintf(canvas->out, "%.1f,%.1f ", place(x, mark->x), place(y, mark->value.value));
    fputs("\"/>\n", canvas->out);
}

static void draw_series(const struct canvas *canvas, const struct scale *x, const struct scale *y, size_t index) {
    const struct chart *chart = canvas->chart;
    const struct series *series = &chart->series[index];
    bool is_fitted = chart->scattered;
    for (size_t i = 0; i < chart->series_count; i++)
        is_fitted = is_fitted || (chart->series[i].dashed && chart->series[i].color == series->color);
    if (series->dashed || !is_fitted) join_points(canvas, x, y, index);
    for (EACH(mark, chart->marks, chart->mark_count)) {
        if (!is_point_of(chart, mark, index)) continue;
        const double at = place(x, mark->x);
        if (chart->scattered && series->dashed)
            draw_text(mark->label, FAINT_FONT, at - 10, place(y, mark->value.value), ANCHOR_END, at - 10, canvas->out);
        else if (chart->scattered && !chart->has_short_labels)
            draw_text(mark->label, VALUE_FONT, at + 9, place(y, mark->value.value) + 9, ANCHOR_START,
                      canvas->right - at - 9, canvas->out);
        if (series->dashed) continue;
        open_group(series->color, mark, canvas->out);
        if (has_whiskers(mark))
            fprintf(canvas->out, "<path class=\"line\" d=\"M%.1f %.1fh8m-4 0V%.1fm-4 0h8\"/>", at - 4,
                    place(y, mark->value.low), place(y, mark->value.high));
        draw_marker(series->color, at, place(y, mark->value.value), canvas->out);
        close_group(canvas->out);
    }
}

static void draw_lines(struct canvas *canvas) {
    const struct chart *chart = canvas->chart;
    struct range xs = EMPTY_RANGE, ys = EMPTY_RANGE;
    for (EACH(mark, chart->marks, chart->mark_count)) {
        cover(&xs, &chart->x, mark->x);
        cover_estimate(&ys, &chart->y, mark->value);
    }
    canvas->y += 16;
    draw_axis_title(canvas, &chart->y, canvas->left, ANCHOR_START);
    canvas->y += 8;

    // A scattered chart must be high enough that the labels of two values a factor of 1.7 apart do not touch.
    const double labels_px = chart->scattered ? 70 * fmin(log10(ys.high / ys.low), 10) + 30 : 0;
    const double height_px = fmax(130 + 0.25 * width_of(canvas), labels_px);
    const struct scale y = make_scale(&chart->y, ys, canvas->y + height_px - 6, canvas->y + 10, Y_TICK_GAP_PX);
    double left = canvas->left;
    for (size_t i = 0; i < y.tick_count; i++)
        left = fmax(left, canvas->left + 5 + text_width_px(format_tick(chart->y.unit, y.ticks[i]), FAINT_FONT));
    const struct scale x = make_scale(&chart->x, xs, left + 6, canvas->right - 10, X_TICK_GAP_PX);
    draw_band(canvas, &x, left, height_px);
    for (size_t i = 0; i < y.tick_count; i++) {
        const double at = place(&y, y.ticks[i]);
        draw_line("grid", left, at, canvas->right, at, canvas->out);
        draw_text(format_tick(chart->y.unit, y.ticks[i]), FAINT_FONT, left - 5, at + 4, ANCHOR_END, INFINITY,
                  canvas->out);
    }
    for (size_t i = 0; i < chart->series_count; i++) draw_series(canvas, &x, &y, i);
    if (chart->has_short_labels) draw_short_labels(chart, &x, &y, canvas->out);
    canvas->y += height_px;
    draw_x_axis(canvas, &x);
}

// ---- The whole chart ----

static void explain_doubts(struct canvas *canvas) {
    const struct chart *chart = canvas->chart;
    const char *sign = chart->kind == CHART_SPANS ? "Dashed" : "Hollow";
    unsigned doubts = 0;
    for (EACH(mark, chart->marks, chart->mark_count)) doubts |= mark->doubts;
    for (enum gt_doubt doubt = 0; doubt < GT_DOUBT_COUNT; doubt++) {
        if (!(doubts & 1U << doubt)) continue;
        const struct gt_doubt_kind *kind = &gt_doubt_kinds[doubt];
        const char *text = phrase("%s marks are doubtful (%s): %s. %s", sign, kind->name, kind->cause, kind->remedy);
        canvas->y = draw_paragraph(text, DOUBT_FONT, canvas->left, canvas->y + 8, width_of(canvas), canvas->out);
    }
}

void write_chart(const struct chart *chart, int width_px, bool standalone, FILE *out) {
    // The SVG starts with its height, which is known only once everything is drawn. So the body is drawn into memory.
    char *body = NULL;
    size_t body_bytes = 0;
    struct canvas canvas = {.chart = chart,
                            .out = need_memory(open_memstream(&body, &body_bytes)),
                            .left = MARGIN_PX,
                            .right = width_px - MARGIN_PX,
                            .y = 10};
    canvas.y = draw_paragraph(chart->title, TITLE_FONT, canvas.left, canvas.y, width_of(&canvas), canvas.out);
    canvas.y = draw_paragraph(chart->subtitle, FAINT_FONT, canvas.left, canvas.y, width_of(&canvas), canvas.out);
    draw_legend(&canvas);
    (chart->kind == CHART_LINES ? draw_lines : draw_rows)(&canvas);
    explain_doubts(&canvas);
    if (fclose(canvas.out) != 0) need_memory(NULL);

    const int height_px = (int)canvas.y + MARGIN_PX;
    fprintf(out, "<svg%s class=\"chart\" viewBox=\"0 0 %d %d\" width=\"%d\" height=\"%d\" role=\"img\" aria-label=\"",
            standalone ? " xmlns=\"http://www.w3.org/2000/svg\"" : "", width_px, height_px, width_px, height_px);
    write_escaped(chart->title, out);
    fputs("\">\n", out);
    if (standalone)
        fprintf(out, "<style>\n%s</style>\n<rect class=\"paper\" width=\"100%%\" height=\"100%%\" rx=\"6\"/>\n",
                chart_style);
    fprintf(out, "%s</svg>\n", body);
    free(body);
}
