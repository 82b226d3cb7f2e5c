// The seven nested loops.
//
// Builds on:  nothing
// Change:     A direct translation of the definition.
// Threads:    One.
// Memory:     The three arrays. The input is read again for each filter.

#include "conv/common/problem.h"

using namespace conv;

float compute_output_element(const Job& job, int image, int filter, int y, int x) {
  const Shape& shape = job.shape;
  float sum = 0;
  for (int c = 0; c < shape.channels; ++c) {
    for (int dy = 0; dy < shape.kernel; ++dy) {
      for (int dx = 0; dx < shape.kernel; ++dx) {
        const int in_y = shape.origin(y) + dy, in_x = shape.origin(x) + dx;
        if (!shape.inside(in_y, in_x)) continue;
        sum += job.weights[shape.weight_at(filter, c, dy, dx)] *
               job.in[shape.in_at(image, c, in_y, in_x)];
      }
    }
  }
  return sum;
}

void compute_convolution(const Job& job) {
  const Shape& shape = job.shape;
  for (int image = 0; image < shape.batch; ++image) {
    for (int filter = 0; filter < shape.filters; ++filter) {
      for (int y = 0; y < shape.out_height; ++y) {
        for (int x = 0; x < shape.out_width; ++x) {
          job.out[shape.out_at(image, filter, y, x)] =
              compute_output_element(job, image, filter, y, x);
        }
      }
    }
  }
}

int main(int argc, char** argv) { return ladder::on_cpu(compute_convolution).run(argc, argv); }
