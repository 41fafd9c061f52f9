// The pieces that draw.c makes a chart's SVG from: text, lines and markers. Positions are in pixels.
#ifndef GT_RENDER_SVG_H
#define GT_RENDER_SVG_H

#include "render/chart.h"

// Escapes text for XML or HTML, between tags or in a quoted attribute. Control codes and bytes that XML forbids are
// replaced. `text` may be NULL.
void write_escaped(const char *text, FILE *out);

struct font {
    const char *classes;
    double size_px;
};
#define TITLE_FONT ((struct font){"title", 16})
#define VALUE_FONT ((struct font){"value", 13})
#define LABEL_FONT ((struct font){"label", 14})
#define PLAIN_FONT ((struct font){"plain", 13})
#define FAINT_FONT ((struct font){"faint", 13})

// Estimates the text's width, slightly on the high side, for Helvetica and the fonts that share its widths.
double text_width_px(const char *text, struct font font);

enum anchor {
    ANCHOR_START,
    ANCHOR_MIDDLE,
    ANCHOR_END,
};

// `y` is the baseline. Text that is wider than `room_px` is cut short with an ellipsis.
void draw_text(const char *text, struct font font, double x, double y, enum anchor anchor, double room_px, FILE *out);

// Breaks the text at spaces into at most four lines under `top`, and returns where they end.
double draw_paragraph(const char *text, struct font font, double x, double top, double room_px, FILE *out);

void draw_line(const char *classes, double x1, double y1, double x2, double y2, FILE *out);

// What is drawn between these two calls takes the colour, and shows the mark's `hover` text as a tooltip. `mark` may be
// NULL.
void open_group(enum color color, const struct chart_mark *mark, FILE *out);
void close_group(FILE *out);

void draw_marker(enum color color, double x, double y, FILE *out);

#endif
