// A request writes a small picture as PNG and as JPEG with stb_image_write, and reads both back
// with stb_image.
#include "workload.hpp"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include <numeric>
#include <vector>

namespace {

using Bytes = std::vector<unsigned char>;

constexpr int side = 32;
constexpr int channels = 3;
constexpr int picture_bytes = side * side * channels;

Bytes make_picture() {
  Bytes pixels(picture_bytes);
  for (unsigned i = 0; i < pixels.size(); ++i) {
    pixels[i] = static_cast<unsigned char>(i / 12 + i % channels * 80 + (i * 2654435761U >> 28));
  }
  return pixels;
}

void append(void* file, void* data, int size) {
  Bytes& bytes = *static_cast<Bytes*>(file);
  bytes.insert(bytes.end(), static_cast<unsigned char*>(data),
               static_cast<unsigned char*>(data) + size);
}

std::size_t sum_of_pixels(const Bytes& file) {
  int width = 0;
  int height = 0;
  stbi_uc* pixels = stbi_load_from_memory(file.data(), static_cast<int>(file.size()), &width,
                                          &height, nullptr, channels);
  if (pixels == nullptr) return 0;
  const std::size_t sum = std::accumulate(pixels, pixels + picture_bytes, std::size_t{0});
  stbi_image_free(pixels);
  return sum;
}

std::size_t request(const Bytes& pixels) {
  BENCH_GUARD;
  Bytes png;
  Bytes jpeg;
  stbi_write_png_to_func(append, &png, side, side, channels, pixels.data(), side * channels);
  stbi_write_jpg_to_func(append, &jpeg, side, side, channels, pixels.data(), 90);
  return sum_of_pixels(png) * sum_of_pixels(jpeg);
}

}  // namespace

int main(int argc, char** argv) {
  const Bytes pixels = make_picture();
  return bench::repeat_request(argc, argv, [&] { return request(pixels); });
}
