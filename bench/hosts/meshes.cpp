// Prepares a terrain for drawing: indexes, reorders, simplifies, clusters and encodes it. Prints a checksum.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

#include "meshoptimizer.h"

struct Vertex {
  float x, y, z;
};

int main(int, char** argv) {
  const int side = std::strcmp(argv[1], "other") ? 70 : 53;
  constexpr size_t stride = sizeof(Vertex);
  std::vector<Vertex> corners;
  for (int cell = 0; cell < side * side; cell++) {
    for (int corner : {0, 1, 2, 2, 1, 3}) {
      const float x = cell % side + corner % 2, y = cell / side + corner / 2;
      corners.push_back({x, y, 4 * std::sin(x / 5) * std::cos(y / 7) + std::sin(x * y) / 8});
    }
  }
  const size_t count = corners.size();
  std::vector<unsigned> remap(count), indices(count), fewer(count);
  const size_t points = meshopt_generateVertexRemap(remap.data(), nullptr, count, corners.data(), count, stride);
  std::vector<Vertex> vertices(points);
  meshopt_remapIndexBuffer(indices.data(), nullptr, count, remap.data());
  meshopt_remapVertexBuffer(vertices.data(), corners.data(), count, stride, remap.data());
  const float* positions = &vertices[0].x;
  meshopt_optimizeVertexCache(indices.data(), indices.data(), count, points);
  meshopt_optimizeOverdraw(indices.data(), indices.data(), count, positions, points, stride, 1.05f);
  meshopt_optimizeVertexFetch(vertices.data(), indices.data(), count, vertices.data(), points, stride);

  size_t checksum = 0;
  for (size_t wanted : {count / 2, count / 10})
    checksum += meshopt_simplify(fewer.data(), indices.data(), count, positions, points, stride, wanted, 0.05f, 0, nullptr);

  const size_t most = meshopt_buildMeshletsBound(count, 64, 124);
  std::vector<meshopt_Meshlet> meshlets(most);
  std::vector<unsigned> members(most * 64);
  std::vector<unsigned char> triangles(most * 124 * 3);
  checksum += meshopt_buildMeshlets(meshlets.data(), members.data(), triangles.data(), indices.data(), count, positions,
                                    points, stride, 64, 124, 0.25f);

  std::vector<unsigned char> bytes(meshopt_encodeIndexBufferBound(count, points) + meshopt_encodeVertexBufferBound(points, stride));
  for (int round = 0; round < 5; round++) {
    size_t size = meshopt_encodeIndexBuffer(bytes.data(), bytes.size(), indices.data(), count);
    checksum += size + meshopt_decodeIndexBuffer(fewer.data(), count, sizeof(unsigned), bytes.data(), size);
    size = meshopt_encodeVertexBuffer(bytes.data(), bytes.size(), vertices.data(), points, stride);
    checksum += size + meshopt_decodeVertexBuffer(corners.data(), points, stride, bytes.data(), size);
  }
  std::printf("%zu\n", checksum);
}
