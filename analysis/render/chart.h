// Describes a chart as data, and writes it as SVG. It knows nothing of runs. All text is escaped when it is written.
#ifndef GT_RENDER_CHART_H
#define GT_RENDER_CHART_H

#include "render/numbers.h"

#include <stdio.h>

enum {
    CHART_FILE_WIDTH_PX = 760 // GitHub's column is a little wider
};

enum chart_kind {
    CHART_DOTS,  // rows of values along x
    CHART_SPANS, // rows of bars along x, each from its value's `low` to its `high`
    CHART_LINES, // a value for each x, joined within a series
};

struct axis {
    const char *title;
    enum unit unit;
    bool logarithmic;
};

// Okabe and Ito's palette, which stays distinct under the common colour blindnesses. Each has its own marker too.
enum color {
    COLOR_BLUE,
    COLOR_ORANGE,
    COLOR_GREEN,
    COLOR_PURPLE,
    COLOR_RED,
    COLOR_SKY,
    COLOR_YELLOW,
    COLOR_GREY,
    COLOR_COUNT,

    // The colours of time budgets and timelines. Those charts stand side by side, so each meaning has a colour that
    // nothing else uses. They have no markers.
    COLOR_KERNEL = COLOR_COUNT,
    COLOR_COPY,
    COLOR_ON_ITS_WAY,
    COLOR_RETURNING,
    COLOR_IDLE_IN_CALL,
    COLOR_HOST_CODE,
    COLOR_LAUNCH_CALL,
    COLOR_COPY_CALL,
    COLOR_WAIT_CALL,
    COLOR_OTHER_CALL,
    COLOR_COMMUNICATION,
};

struct series {
    const char *name; // NULL keeps it out of the legend
    enum color color;
    bool dashed; // computed, not measured: no markers, and it replaces the line of its colour
};

struct chart_row {
    const char *label, *detail;
};

// One dot, span or point of a line. Members that do not apply stay zero. A dot with no value is drawn as a cross.
struct chart_mark {
    size_t series;
    struct estimate value;
    const char *label, *hover;
    unsigned doubts;       // a bit for each enum gt_doubt; any makes it hollow, with a note below the chart
    size_t row, lane;      // its row, and its line within that row; two dots in one lane are joined
    double x;              // for lines: its position along x
    double limit;          // for dots: a stroke is drawn at this value
    const double *samples; // for dots: a tick for each, at the edge if it lies beyond the axis
    size_t sample_count;
    size_t cause; // for spans: the position, plus one, of a mark in the row above to link to
};

// Starts as zeros. It points to its texts and samples, and does not copy them.
struct chart {
    enum chart_kind kind;
    const char *title, *subtitle;
    const char *limit_name; // what the marks' limits are, for the legend
    struct axis x, y;
    bool scattered;        // for lines: join only the dashed series, and label each mark
    bool has_short_labels; // of a scattered chart: each goes wherever there is room around its mark

    struct series *series;
    struct chart_row *rows;
    struct chart_mark *marks;
    size_t series_count, row_count, mark_count;
};

// These return the position of a series, and add it if it is new. So a legend shows only the series that are used.
size_t find_series_for(struct chart *chart, struct series series);
size_t solid_series(struct chart *chart, const char *name, enum color color);

// Starts a row, which is drawn only if it gets a mark.
void add_chart_row(struct chart *chart, const char *label, const char *detail);

// Puts the mark into the newest row. `add_dot` also gives it a lane of its own.
void add_mark(struct chart *chart, struct chart_mark mark);
void add_dot(struct chart *chart, struct chart_mark mark);

// Whether the chart is worth drawing: some measured mark has a value that its axis can show.
bool has_picture(const struct chart *chart);

// Writes the SVG. A standalone chart has its own style sheet and background. Any other needs `chart_style` in its page.
void write_chart(const struct chart *chart, int width_px, bool standalone, FILE *out);
extern const char chart_style[];

#endif
