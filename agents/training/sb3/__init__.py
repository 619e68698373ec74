"""The method `sb3`: stock MaskablePPO of sb3-contrib, through its public interface alone."""
