// needs: gdal

#include "io/image/georeferencing.h"

#include <utility>
#include <vector>

namespace io {

bool has_georeferencing(const RasterInfo& source) {
  GDALDatasetH dataset = source.gdal_dataset.get();
  return dataset != nullptr &&
         (source.geotransform || GDALGetSpatialRef(dataset) != nullptr ||
          GDALGetGCPCount(dataset) > 0 || GDALGetMetadata(dataset, "RPC") != nullptr);
}

void copy_georeferencing(const RasterInfo& source, GDALDatasetH destination) {
  if (!has_georeferencing(source)) return;
  GDALDatasetH dataset = source.gdal_dataset.get();
  if (OGRSpatialReferenceH spatial_reference = GDALGetSpatialRef(dataset))
    GDALSetSpatialRef(destination, spatial_reference);
  if (get_metadata_item(dataset, GDALMD_AREA_OR_POINT) == GDALMD_AOP_POINT)
    GDALSetMetadataItem(destination, GDALMD_AREA_OR_POINT, GDALMD_AOP_POINT, nullptr);
  if (const auto coefficients = GDALGetMetadata(dataset, "RPC"))
    GDALSetMetadata(destination, coefficients, "RPC");

  if (std::optional<GeoTransform> transform = source.get_display_geotransform()) {
    GDALSetGeoTransform(destination, transform->data());
  } else if (const int point_count = GDALGetGCPCount(dataset); point_count > 0) {
    std::vector<GDAL_GCP> points(GDALGetGCPs(dataset), GDALGetGCPs(dataset) + point_count);
    for (GDAL_GCP& point : points) {
      if (source.orientation.flips_x) point.dfGCPPixel = double(source.cols) - point.dfGCPPixel;
      if (source.orientation.flips_y) point.dfGCPLine = double(source.rows) - point.dfGCPLine;
      if (source.orientation.is_transposed) std::swap(point.dfGCPPixel, point.dfGCPLine);
    }
    GDALSetGCPs2(destination, point_count, points.data(), GDALGetGCPSpatialRef(dataset));
  }
}

}  // namespace io
