"""AMD's names. Link rates: stas00/ml-engineering, network/README.md."""

from ncclbench.platforms.vendors.vendor import Gpu, Vendor

AMD = Vendor(
    name="amd",
    resource="amd.com/gpu",
    visible_devices="HIP_VISIBLE_DEVICES",
    library="librccl.so.1",
    driver_version_file="/sys/module/amdgpu/version",
    driver_version_label="amd.com/gpu.driver-version",
    product_label="amd.com/gpu.product-name",
    missing_collectives=("hypercube",),
    gpus=(Gpu("MI300X", 448), Gpu("MI325X", 448), Gpu("MI350X", 535.5), Gpu("MI355X", 535.5)),
)
