/* Reads 8-bit 4:2:0 video from standard input, as `ffmpeg -i CLIP -pix_fmt yuv420p -f yuv4mpegpipe
 * -` writes it. */
#ifndef Y4M_H
#define Y4M_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct y4m {
  int width, height;
  double frame_seconds;
  size_t bytes;
  uint8_t* planes; /* luma first; the caller frees it */
} y4m;

static int y4m_open(y4m* video) {
  int frames = 0, seconds = 0;
  if (scanf("YUV4MPEG2 W%5d H%5d F%9d:%9d%*[^\n]", &video->width, &video->height, &frames,
            &seconds) != 4 ||
      video->width < 1 || video->height < 1 || frames < 1) {
    return 0;
  }
  const size_t width = (size_t)video->width, height = (size_t)video->height;
  video->frame_seconds = (double)seconds / frames;
  video->bytes = width * height + 2 * ((width + 1) / 2) * ((height + 1) / 2);
  video->planes = (uint8_t*)malloc(video->bytes);
  return video->planes != NULL && getchar() == '\n';
}

static int y4m_read(y4m* video) {
  char heading[256];
  return fgets(heading, sizeof heading, stdin) && fread(video->planes, video->bytes, 1, stdin) == 1;
}

#endif
