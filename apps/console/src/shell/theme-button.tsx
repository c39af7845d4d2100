/** The button that switches between the system, light and dark themes. Loading this file applies the saved theme. */

import { Moon, Sun, SunMoon } from "lucide-react";
import { useState } from "react";
import { Button, iconOnly } from "../ui/button.tsx";

const STORED = "headgate-theme";
const THEMES = {
  system: { icon: SunMoon, label: "Theme: as the system", next: "light" },
  light: { icon: Sun, label: "Theme: light", next: "dark" },
  dark: { icon: Moon, label: "Theme: dark", next: "system" },
} as const;

function storedTheme(): keyof typeof THEMES {
  const stored = localStorage.getItem(STORED);
  return stored === "light" || stored === "dark" ? stored : "system";
}

document.documentElement.dataset.theme = storedTheme();

export function ThemeButton() {
  const [theme, setTheme] = useState(storedTheme);
  const { icon, label, next } = THEMES[theme];
  function change(): void {
    localStorage.setItem(STORED, next);
    document.documentElement.dataset.theme = next;
    setTheme(next);
  }
  return <Button {...iconOnly(icon, label)} onClick={change} />;
}
